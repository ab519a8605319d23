package guard

import "testing"

func TestWhichTestsAreLoose(t *testing.T) {
	const (
		python = `def check(n, want):
    assert fee(n) == want

def test_fee():
    assert fee(2) == 6

def test_fee_runs():
    fee(2)

def test_fee_is_there():
    assert fee(2) is not None

def test_half():
    assert fee(9) == 6
    assert fee(2) > 0

def test_by_helper():
    check(2, 6)
`
		golang = "package a\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) {\n\tgot, err := Fee(2)\n\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\tif got != 6 {\n\t\tt.Error(got)\n\t}\n}\n"
	)
	for _, c := range []struct {
		path, content, name string
		want                bool
	}{
		{"test_a.py", python, "test_fee[2]", false},
		{"test_a.py", python, "test_fee_runs", true},
		{"test_a.py", python, "test_fee_is_there", true},
		{"test_a.py", python, "test_half", true},
		{"test_a.py", python, "test_by_helper", false},
		{"test_a.py", python, "generated", false},
		{"a_test.go", golang, "TestFee/two", false},
		{"a.test.js", `test("has a fee", () => { expect(fee(2)).toBeDefined(); });`, "shop > has a fee", true},
		{"a.test.js", `test("fee", () => expect(fee(2)).toBeDefined());`, "fee", true},
		{"a.test.js", `test("fee", () => expect(fee(2)).toBe(6));`, "fee", false},
	} {
		if got := IsLoose(c.path, []byte(c.content), c.name); got != c.want {
			t.Errorf("%s is loose: %v", c.name, got)
		}
	}
}
