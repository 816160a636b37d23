# Each target installs the programs that it needs and lacks; see scripts/need.sh.
NEED := scripts/need.sh

# The program is static, and one setting lets it share compiled packages with the tests.
export CGO_ENABLED := 0

.PHONY: build demo test test-all test-race test-all-tools lint lint-lab manual accuracy dist bench demo-recording pictures soak compat fixes

build: ## Build ./cachetriage
	go build -o cachetriage .

# With no server the demo still runs, on a recording.
demo: build ## Open the dashboard on the sample shop, on throwaway servers
	@$(NEED) redis sql >/dev/null || true
	./cachetriage demo

# The tests and subtests that need MySQL itself or Kvrocks, which apt lacks. internal/testbed/bedtest holds them to these names.
server := (^|On)(MySQL|Kvrocks)$$
BEYOND_APT := $(server)|/$(server)|//$(server)
# The tests that make Unix users of their own, which a container does not allow. -skip needs it before the patterns of subtests.
IN_A_NAMESPACE := InANamespace$$

# The product's packages that start goroutines, and the monitor, which is called from several.
CONCURRENT = $(sort ./internal/watch/monitor $(patsubst %/,./%,$(dir $(shell grep -rlE --include='*.go' --exclude='*_test.go' --exclude-dir=testbed '^\s+go [a-z]|\.Go\>' collectors internal ui))))

# Most tests wait on servers, so more packages run at once than there are cores. Those in e2e judge
# live verdicts, which a starved application would change, so they have the machine to themselves.
# The slowest start first, so that none runs alone at the end.
SLOWEST := ./internal/act/mitigate ./tools/accuracy/play ./collectors
define run-tests
go test -vet=off -p 4 $(1) $(SLOWEST) $$(go list ./... | grep -v '/e2e$$')
go test -vet=off $(1) ./e2e
endef

test: ## Run the tests on Redis and MariaDB, which apt or brew can install
	@$(NEED) redis mariadb prometheus ps >/dev/null
	$(call run-tests,-skip '$(IN_A_NAMESPACE)|$(BEYOND_APT)')

test-all: test-all-tools ## Run those, and the tests that need MySQL, Kvrocks or a namespace; it needs micromamba
	$(call run-tests)

# The drills measure a live application too, and the race detector slows it.
DRILL := ./internal/act/drill

test-race: test-all-tools ## Run test-all, with the race detector on the packages that have goroutines; it needs a C compiler
	go test -vet=off -p 2 $(filter-out $(CONCURRENT) ./e2e,$(SLOWEST) $(subst $(shell go list -m),.,$(shell go list ./...))) & \
	CGO_ENABLED=1 go test -vet=off -race -p 4 $(filter-out $(DRILL),$(filter $(CONCURRENT),$(SLOWEST)) $(CONCURRENT)); raced=$$?; wait $$! && exit $$raced
	CGO_ENABLED=1 go test -vet=off -race $(DRILL)
	go test -vet=off ./e2e

test-all-tools:
	@$(NEED) redis mariadb prometheus ps mysql kvrocks >/dev/null

lint: ## Run go vet and golangci-lint
	go vet -tags compat,soak,fixes ./...
	lint=$$($(NEED) golangci-lint) && "$$lint" run --allow-parallel-runners ./...

lint-lab: ## Lint and type-check the lab's applications, and the fixes that are printed
	tools/lab/lint.sh

# One package at a time, since two may write the same page.
manual: ## Rewrite the generated parts of the manual
	REWRITE_MANUAL=1 go test -vet=off -count 1 -p 1 -run ^TestTheManualIsCurrent $$(grep -rl --include='*_test.go' '^func TestTheManualIsCurrent' . | xargs -n 1 dirname | sort -u)

accuracy: ## Play every fault and quiet case and score the verdicts; other flags go in ARGS, such as ARGS='-spread'
	@$(NEED) redis mysql mariadb >/dev/null
	tools/lab/install.sh
	go run ./tools/accuracy $(ARGS)

fixes: ## Try the printed fixes on the lab's applications and on nginx; ARGS='-run Faults/django' for some
	@$(NEED) redis mariadb >/dev/null
	tools/lab/fixes/install.sh
	go test -tags fixes -count 1 -v -skip ^TestLint ./tools/lab/fixes $(ARGS)

dist: ## Build archives for Linux and macOS, .deb packages and checksums into dist/
	scripts/dist.sh

bench: build ## Measure the tool's cost beside the Prometheus exporters; ARGS='-only churn' for one part
	@$(NEED) redis mariadb >/dev/null
	go run ./tools/bench $(ARGS)

compat: ## Run watching and the cures on each supported server
	scripts/compat.sh

soak: ## Poll 100,000 times while the servers fail, and check that nothing leaks
	@$(NEED) redis mariadb >/dev/null
	go test -tags soak -run Soak -timeout 60m -v ./internal/watch/monitor $(ARGS)

demo-recording: build ## Remake the recording that the demo replays where there is no server
	@$(NEED) redis sql >/dev/null
	go run ./tools/recorder

pictures: build ## Remake the manual's pictures on the demo; ARGS='-only breakdown' for one scene
	@$(NEED) redis sql >/dev/null
	go run ./tools/pictures $(ARGS)
