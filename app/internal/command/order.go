package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"doubt/internal/record"
	"doubt/internal/text"
)

// These bound what is kept of a dismissal's reason and of a loop's goal.
const (
	maxReason = 300
	maxGoal   = 4000
)

// Order is a command that has been understood.
type Order struct {
	Name string
	// IDs are the findings that fix, explain or dismiss names, in lower case.
	IDs []string

	Full           bool            // audit
	Severity       record.Severity // fix
	AllowTestEdits bool            // fix
	Reason         string          // dismiss
	Mode, Goal     string          // loop
}

type spec struct {
	name, usage, does string
	// anyone is set for a command that spends, runs and changes nothing.
	anyone bool
}

var specs = []spec{
	{name: "audit", usage: "[full]", does: "audits now, and approves an outsider's commit; `full` reads it all again"},
	{name: "fix", usage: "[ID... or medium] [allow-test-edits]", does: "runs the loop; a judgment item named here gets a draft"},
	{name: "loop", usage: "MODE [GOAL]", does: "runs a validation loop: a built-in mode, or one that the config names"},
	{name: "apply", does: "puts the latest proved fix on this branch"},
	{name: "explain", usage: "ID", does: "shows a finding's evidence, and how to reproduce it", anyone: true},
	{name: "dismiss", usage: "ID [reason]", does: "sets a finding aside for good"},
	{name: "cancel", does: "stops running work, and delivers what a loop has kept so far"},
	{name: "pause", does: "turns automatic runs off"},
	{name: "resume", does: "turns them on again"},
	{name: "status", does: "says what Doubt is doing", anyone: true},
	{name: "history", does: "lists the runs on this pull request", anyone: true},
	{name: "config", does: "shows the settings in force, and where each came from", anyone: true},
	{name: "help", does: "shows this table", anyone: true},
}

func (s spec) String() string { return "`" + strings.TrimSpace("/doubt "+s.name+" "+s.usage) + "`" }

func (s spec) who() string {
	if s.anyone {
		return "anyone"
	}
	return "writers"
}

// ForAnyone reports whether the command needs no write permission.
func (o Order) ForAnyone() bool {
	return slices.ContainsFunc(specs, func(s spec) bool { return s.name == o.Name && s.anyone })
}

// Help is a Markdown table of the commands.
func Help() string {
	var table strings.Builder
	table.WriteString("| Command | Does | Who |\n|---|---|---|\n")
	for _, s := range specs {
		fmt.Fprintf(&table, "| %s | %s | %s |\n", s, s.does, s.who())
	}
	return table.String()
}

var findingID = regexp.MustCompile(`^x[0-9a-f]{7}$`)

// word is an argument without the punctuation that comes with pasting it.
func word(arg string) string { return strings.ToLower(strings.Trim(arg, "`*_,.:;!()[]<>\"'")) }

// Understand checks a command's name and arguments. The error is a Markdown answer for whoever typed it.
func (c Command) Understand() (Order, error) {
	order := Order{Name: word(c.Name)}
	i := slices.IndexFunc(specs, func(s spec) bool { return s.name == order.Name })
	if i < 0 {
		return Order{}, unknown(order.Name)
	}
	args := c.Args
	if order.Name == "explain" || order.Name == "dismiss" {
		if len(args) == 0 || !findingID.MatchString(word(args[0])) {
			return Order{}, misuse("That needs a finding's id, as the report shows it: " + specs[i].String() + ".")
		}
		order.IDs, order.Reason = []string{word(args[0])}, text.Line(strings.Join(args[1:], " "), maxReason)
		return order, nil
	}
	if order.Name == "loop" {
		if len(args) == 0 {
			return Order{}, misuse("That needs a mode: " + specs[i].String() + ".")
		}
		order.Mode, order.Goal = strings.Trim(args[0], "`,:"), text.Line(strings.Join(args[1:], " "), maxGoal)
		return order, nil
	}
	for _, arg := range args {
		if !order.take(word(arg)) {
			return Order{}, misuse(fmt.Sprintf("%s is not understood here. Use %s.", text.Code(text.Line(arg, 40)), specs[i]))
		}
	}
	return order, nil
}

func (o *Order) take(arg string) bool {
	switch fix := o.Name == "fix"; {
	case arg == "", arg == "please":
	case o.Name == "audit" && arg == "full":
		o.Full = true
	case fix && (arg == "medium" || arg == "high"):
		o.Severity = record.Severity(arg)
	case fix && arg == "allow-test-edits":
		o.AllowTestEdits = true
	case fix && findingID.MatchString(arg):
		o.IDs = append(o.IDs, arg)
	default:
		return false
	}
	return true
}

func misuse(answer string) error { return errors.New(answer) }

func unknown(name string) error {
	var names []string
	for _, s := range specs {
		names = append(names, s.name)
	}
	nearest, _ := text.Nearest(name, names)
	return misuse(fmt.Sprintf("%s is not a command. The nearest is `/doubt %s`, and `/doubt help` lists them all.", text.Code(text.Line(name, 40)), nearest))
}
