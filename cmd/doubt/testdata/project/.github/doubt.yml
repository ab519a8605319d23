oracle: {run: sh tests/run.sh}
