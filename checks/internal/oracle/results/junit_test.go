package results_test

import (
	"strings"
	"testing"

	"doubt/checks/internal/oracle/results"
)

func TestAJavaTraceKeepsOnlyTheProjectsFrames(t *testing.T) {
	found, err := results.JUnit([]byte(`<testsuite><testcase classname="shop.CartTest" name="adds"><failure>no total
	at org.junit.jupiter.api.Assertions.fail(Assertions.java:1)
	at shop.CartTest.adds(CartTest.java:9)
	at java.base/java.util.ArrayList.forEach(ArrayList.java:2)
Caused by: empty
	at shop.Cart.total(Cart.java:4)</failure></testcase></testsuite>`))
	const want = "no total\n\tat shop.CartTest.adds(CartTest.java:9)\nCaused by: empty\n\tat shop.Cart.total(Cart.java:4)"
	if err != nil || len(found) != 1 || strings.TrimSpace(found[0].Output) != want {
		t.Errorf("got %+v, %v", found, err)
	}
}
