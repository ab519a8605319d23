// Package shell reads and writes sh command lines.
package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote writes s as one word that the shell takes literally.
func Quote(s string) string {
	if plain.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Word is one word of a command.
type Word struct {
	// Source is the word as it is written.
	Source string
	// Text is the word without its quotes, or Source where it is Dynamic.
	Text string
	// Dynamic is set where the word holds an expansion, so it may be any number of words.
	Dynamic bool
}

// Words quotes each text.
func Words(texts ...string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Word{Source: Quote(text), Text: text}
	}
	return words
}

// Call is the command that ends a script.
type Call struct {
	// Before is the script up to the command's name: earlier steps and assignments.
	Before string
	Words  []Word
}

func (c Call) String() string {
	sources := make([]string, len(c.Words))
	for i, word := range c.Words {
		sources[i] = word.Source
	}
	return c.Before + strings.Join(sources, " ")
}

// LastCall returns the last command of "a && b && c". It reports false for
// anything whose exit status, output or folder that command may not decide.
func LastCall(script string) (Call, bool) {
	file, err := parse(script)
	if err != nil || len(file.Stmts) != 1 || changesFolder(script, file) {
		return Call{}, false
	}
	for stmt := file.Stmts[0]; !stmt.Negated && !stmt.Background && len(stmt.Redirs) == 0; {
		if chain, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
			stmt = chain.Y
			continue
		}
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			break
		}
		return Call{Before: script[:call.Args[0].Pos().Offset()], Words: readWords(script, call.Args)}, true
	}
	return Call{}, false
}

// Steps splits "a && b && c" into its parts. It returns nil for a script that is no such chain, or that changes folder.
func Steps(script string) []string {
	file, err := parse(script)
	if err != nil || len(file.Stmts) != 1 || changesFolder(script, file) {
		return nil
	}
	source := func(node syntax.Node) string {
		end := min(int(node.End().Offset()), len(script))
		return strings.TrimSuffix(script[min(int(node.Pos().Offset()), end):end], ";")
	}
	var steps []string
	for stmt := file.Stmts[0]; !stmt.Background; {
		chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || chain.Op != syntax.AndStmt {
			return slices.Insert(steps, 0, source(stmt))
		}
		steps, stmt = slices.Insert(steps, 0, source(chain.Y)), chain.X
	}
	return nil
}

// Calls returns the words of every command in a script, or nil where it does not parse.
func Calls(script string) [][]Word {
	file, err := parse(script)
	if err != nil {
		return nil
	}
	return callsOf(script, file)
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

func callsOf(script string, file *syntax.File) [][]Word {
	var calls [][]Word
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			calls = append(calls, readWords(script, call.Args))
		}
		return true
	})
	return calls
}

func changesFolder(script string, file *syntax.File) bool {
	for _, words := range callsOf(script, file) {
		if words[0].Text == "cd" {
			return true
		}
	}
	return false
}

func readWords(script string, args []*syntax.Word) []Word {
	words := make([]Word, len(args))
	for i, arg := range args {
		end := min(int(arg.End().Offset()), len(script))
		source := script[min(int(arg.Pos().Offset()), end):end]
		if text, ok := literal(arg.Parts, bareEscape); ok {
			words[i] = Word{Source: source, Text: text}
		} else {
			words[i] = Word{Source: source, Text: source, Dynamic: true}
		}
	}
	return words
}

// A backslash escapes any character, but only a few inside double quotes.
var (
	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func literal(parts []syntax.WordPart, escape *regexp.Regexp) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, ok := literal(part.Parts, quotedEscape)
			if !ok {
				return "", false
			}
			text.WriteString(inner)
		default:
			return "", false
		}
	}
	return text.String(), true
}
