package claims

import (
	"regexp"
	"strings"
)

// maxInferred keeps a long description or history from filling the report.
// The auditors are still shown the description itself.
const maxInferred = 12

// maxLabel is the longest start of a line, such as "Not handled: ", that names its topic.
const maxLabel = 20

var (
	heading   = regexp.MustCompile(`^(?:#{1,6}\s+(.*)|\*\*([^*]+)\*\*:?|(\pL[\pL -]{2,30}):)$`)
	listItem  = regexp.MustCompile(`^(?:[-*+•]|\d{1,3}[.)])\s+(.*)`)
	checkbox  = regexp.MustCompile(`^\[[ xX]\]`)
	notProse  = regexp.MustCompile(`^(?:[>|<]|!\[|[-=*_]{3,}$|https?://\S+$|[A-Z]\w*(?:-\w+)+: )`)
	sentence  = regexp.MustCompile(`[.!?]\s+\p{Lu}`)
	gapTopic  = regexp.MustCompile(`(?i)not (?:handled|covered|included|done|addressed|in scope)|out of scope|known (?:issues|gaps|problems)|limitations|follow.?ups?|future work|non.goals|^to.?do`)
	sideTopic = regexp.MustCompile(`(?i)checklist|test plan|^testing|how (?:to|has|was).*test|screenshots?|type of change|related|reviewer|background|motivation|context|^why|^problem|reproduce`)
	// These say nothing that code could bear out.
	idle = regexp.MustCompile(`(?i)^(?:merge (?:branch|pull|remote|tag|commit|\S+ into)|(?:fixup|squash|amend)!|wip\b|uncommitted\b|initial commit|` +
		`(?:address|apply)\w* .*(?:review|feedback|suggestion|comments)|(?:close|fix|resolve|ref|see)\w*:? \S*#\d+\.?$|thanks|please\b|cc\b|\W*generated with\b)`)
)

// fromProse infers claims and declared gaps: the title, then the description's
// list items (or, without any, the sentences of its first paragraph), then the
// subjects of the commits.
func fromProse(title, body string, commits []string) (said, gaps []string) {
	var items, sentences []string
	for _, p := range passages(body) {
		switch {
		case gapTopic.MatchString(p.topic):
			if !idle.MatchString(p.text) {
				gaps = append(gaps, p.text)
			}
		case sideTopic.MatchString(p.topic) || checkbox.MatchString(p.text):
		case p.item:
			items = append(items, p.text)
		case sentences == nil:
			sentences = splitSentences(p.text)
		}
	}
	if items == nil {
		items = sentences
	}
	if !idle.MatchString(title) || saysFixed.MatchString(title) {
		said = append(said, title)
	}
	for _, message := range commits {
		subject, _, _ := strings.Cut(strings.TrimSpace(clean(message)), "\n")
		items = append(items, subject)
	}
	for _, item := range items {
		if !idle.MatchString(item) && !strings.HasSuffix(item, "?") && saysSomething(item) {
			said = append(said, item)
		}
	}
	said = distinct(said)
	return said[:min(len(said), maxInferred)], gaps
}

// saysSomething rules out a lone word, except in scripts written without spaces.
func saysSomething(s string) bool {
	return len(strings.Fields(s)) > 1 || strings.ContainsFunc(s, func(r rune) bool { return r >= 0x0E00 })
}

// passage is a paragraph or a list item, with the heading that it is under.
type passage struct {
	topic, text string
	item        bool
}

func passages(body string) []passage {
	lines := strings.Split(body, "\n")
	for _, block := range fences(lines) {
		clear(lines[block.start:block.end])
	}
	var found []passage
	topic, open := "", false
	for _, line := range lines {
		line = strings.TrimSpace(line)
		title, item := heading.FindStringSubmatch(line), listItem.FindStringSubmatch(line)
		label, gap, _ := strings.Cut(line, ": ")
		switch {
		case line == "" || notProse.MatchString(line):
			open = false
		case title != nil:
			topic, open = title[1]+title[2]+title[3], false
		case item != nil:
			found, open = append(found, passage{topic, item[1], true}), true
		case gap != "" && len(label) <= maxLabel && gapTopic.MatchString(label):
			found, open = append(found, passage{label, gap, false}), true
		case open:
			found[len(found)-1].text += " " + line
		default:
			found, open = append(found, passage{topic, line, false}), true
		}
	}
	return found
}

func splitSentences(paragraph string) []string {
	var sentences []string
	start := 0
	for _, gap := range sentence.FindAllStringIndex(paragraph, -1) {
		sentences = append(sentences, strings.TrimSpace(paragraph[start:gap[0]+1]))
		start = gap[0] + 1
	}
	return append(sentences, strings.TrimSpace(paragraph[start:]))
}
