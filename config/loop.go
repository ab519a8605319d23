package config

// Loop sets up a validation loop: a built-in mode, or the repository's own.
// What is nil or empty is left to the mode.
type Loop struct {
	Run           string          `key:"run" doc:"The validator: a shell command, judged by its exit status or by a score that it prints."`
	Target        *float64        `key:"target" max:"100" doc:"The score, from 0 to 100, at which the loop is done."`
	MaxIterations *int            `key:"max_iterations" max:"1000" doc:"The most builder attempts. 0 only scores."`
	StopHooks     []string        `key:"stop_hooks" doc:"Shell commands that veto the finish by failing."`
	Promise       string          `key:"promise" doc:"The word in the promise tag by which a builder says that it is done."`
	Paths         Globs           `key:"paths" doc:"The files that the loop works on."`
	Level         string          `key:"level" enum:"AA,AAA" doc:"The WCAG level for contrast-fix."`
	Pairs         []ColourPair    `key:"pairs" doc:"More colour pairs for contrast-fix to check."`
	Checks        []WeightedCheck `key:"checks" doc:"The weighted checks of component-build, or of a loop with no run."`
	Rubric        []string        `key:"rubric" doc:"The points on which plan-iteration grades a plan."`
}

// ColourPair is a text colour on a background, each as CSS writes it.
type ColourPair struct {
	Text       string `key:"text" is:"required" doc:"The text's CSS colour. Quote one that starts with #."`
	Background string `key:"background" is:"required" doc:"The background's CSS colour."`
	Large      bool   `key:"large" doc:"Whether the text is large, and so needs less contrast."`
}

// WeightedCheck is a command that adds its share to a score when it succeeds.
type WeightedCheck struct {
	Name   string  `key:"name" doc:"What reports call the check. Its command by default."`
	Run    string  `key:"run" is:"required,short" doc:"A shell command that succeeds when the check holds."`
	Weight float64 `key:"weight" min:"0.001" doc:"Its share of the score, against the other weights. 1 by default."`
}
