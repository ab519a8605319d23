package auditor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"doubt/config"
	"doubt/internal/git"
	"doubt/internal/text"
)

const (
	maxRuleBytes  = 16 << 10
	maxRulesBytes = 48 << 10
)

var ruleFiles = []string{"REVIEW.md", "AGENTS.md", "CLAUDE.md"}

// rule is the maintainers' word to the auditors. The fields are read by the prompts.
type rule struct{ Source, Text string }

// rulebook is every instruction in the policy.
type rulebook struct {
	configured []config.Instruction
	// files are in the order in which they get room: the root's first.
	files []rule
}

func (p Panel) openRules(ctx context.Context) (rulebook, error) {
	book := rulebook{configured: p.Config.Audit.Instructions}
	if p.Policy == "" {
		return book, nil
	}
	tree, err := p.Repo.Tree(ctx, p.Policy)
	if err != nil {
		return book, fmt.Errorf("read the instruction files: %w", err)
	}
	for _, name := range tree.Paths() {
		if !slices.Contains(ruleFiles, path.Base(name)) {
			continue
		}
		saved, err := readThroughLink(tree, name)
		if err != nil {
			return book, fmt.Errorf("read %s: %w", name, err)
		}
		content, err := text.Decode(saved)
		if err != nil {
			content = strings.ToValidUTF8(string(saved), "\uFFFD") // most of a rule is better than none
		}
		book.files = append(book.files, rule{name, strings.TrimSpace(content)})
	}
	slices.SortStableFunc(book.files, func(a, b rule) int {
		return cmp.Or(
			strings.Count(a.Source, "/")-strings.Count(b.Source, "/"),
			slices.Index(ruleFiles, path.Base(a.Source))-slices.Index(ruleFiles, path.Base(b.Source)),
		)
	})
	return book, nil
}

// readThroughLink follows one link within the tree, as from CLAUDE.md to AGENTS.md. Any other link is empty.
func readThroughLink(tree *git.Tree, name string) ([]byte, error) {
	if tree.Entry(name).Mode == git.Symlink {
		target, err := tree.Read(name)
		if err != nil {
			return nil, err
		}
		name = path.Join(path.Dir(name), string(target))
	}
	if !tree.Entry(name).Mode.IsFile() {
		return nil, nil
	}
	return tree.Read(name)
}

// forPaths returns the rules for a conversation about some paths, and the files that did not fit whole.
func (b rulebook) forPaths(paths []string) (rules []rule, cut []string) {
	for _, instruction := range b.configured {
		switch {
		case len(instruction.Paths) == 0:
			rules = append(rules, rule{"audit.instructions", instruction.Text})
		case slices.ContainsFunc(paths, instruction.Paths.Match):
			rules = append(rules, rule{"audit.instructions, for " + strings.Join(instruction.Paths, " "), instruction.Text})
		}
	}
	room := maxRulesBytes
	for _, file := range b.files {
		dir, _ := path.Split(file.Source)
		applies := dir == "" || slices.ContainsFunc(paths, func(name string) bool { return strings.HasPrefix(name, dir) })
		shown := rule{file.Source, text.Clip(file.Text, min(room, maxRuleBytes))}
		isCopy := slices.ContainsFunc(rules, func(r rule) bool { return r.Text == shown.Text && path.Dir(r.Source) == path.Dir(file.Source) })
		if !applies || isCopy {
			continue
		}
		if shown.Text != file.Text {
			cut = append(cut, file.Source)
		}
		if room -= len(shown.Text); shown.Text != "" {
			rules = append(rules, shown)
		}
	}
	return rules, cut
}

// caveats names the instruction files that the given conversations did not get whole.
func (b rulebook) caveats(conversations [][]string) []string {
	var all []string
	for _, paths := range conversations {
		_, cut := b.forPaths(paths)
		all = append(all, cut...)
	}
	if len(all) == 0 {
		return nil
	}
	return []string{"Instruction files too long to give the auditors whole: " + listPaths(slices.Compact(slices.Sorted(slices.Values(all))))}
}

// digest identifies everything besides the changes that could alter their audit's result.
func (p Panel) digest(book rulebook, changes []git.Change) string {
	rules, _ := book.forPaths(git.Paths(changes))
	sum := sha256.New()
	for seat := range p.seats() {
		fmt.Fprintf(sum, "%q", p.Models[seat%len(p.Models)].Name())
	}
	fmt.Fprintf(sum, "%d %q %q %q", p.quorum(), p.Config.Audit.IgnorePaths, rules, promptText())
	fmt.Fprint(sum, BuiltIn().With(p.Sections).Version())
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}
