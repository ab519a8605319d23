check() {
	if grep -q "$3" settings.env; then echo "ok $1 - $2"; else echo "not ok $1 - $2"; echo "# no line matches $3"; status=1; fi
}
status=0
echo 1..2
check 1 greets '^greeting=h'
check 2 limits '^limit=[0-9]'
exit $status
