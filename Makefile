# Everything here needs only Go, unless its comment says otherwise.
export CGO_ENABLED = 0

LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
CLUSTER = testdata/cluster/cluster

.PHONY: build demo test test-corpus test-cluster test-tools lint bench clean

build:
	go build -o bin/ ./cmd/howdah ./cmd/howdah-launcher

demo: build
	bin/howdah run workflows/examples/wordcount

test:
	go test ./...

# Needs HOWDAH_CORPUS: a folder of real definitions, with Oozie's verdicts in index.tsv.
test-corpus:
	go test -tags corpus -run Corpus ./...

# Starts a real Hadoop on loopback. See docs/contributing.md for what that needs.
test-cluster:
	$(CLUSTER) with hdfs standby erasure metastore yarn -- go test -tags cluster,corpus -count 1 -p 1 -timeout 30m ./...

# Runs Spark, Hive, Pig and Sqoop, which take too long for every change. Needs HOWDAH_CORPUS.
test-tools:
	$(CLUSTER) with hdfs metastore yarn -- go test -tags cluster,tools -count 1 -timeout 60m -run '^TestTool' ./e2e

# First what needs no cluster, on a quiet machine. The rest races real Hadoop and Oozie.
bench: build
	go test -tags corpus -p 1 -run '^$$' -bench . -benchtime 3x -timeout 60m ./bench ./history ./internal/store
	go test -run '^$$' -bench 'Monitor$$' -benchtime 1x ./e2e
	$(CLUSTER) with hdfs metastore yarn oozie -- go test -tags cluster,tools -p 1 -run '^$$' -benchtime 3x -timeout 60m \
		-bench 'Server$$|YARN|MapReduce|Copy|PrepareBlock|DropPartitions|ToolOverhead' ./bench ./e2e ./dfs/treecopy ./actions/...

lint:
	GOBIN=$(CURDIR)/bin go install $(LINT)
	bin/golangci-lint run

clean:
	rm -rf bin dist
