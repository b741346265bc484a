TOPOGEN := cargo run --quiet --locked --

.PHONY: generate check verify test lint bench dist known-kinds

generate: ## Build topogen, and regenerate the example fleet
	$(TOPOGEN) generate

check: ## Fail if the committed output is stale
	$(TOPOGEN) check

verify: ## Render the example fleet, and schedule it offline
	scripts/with-tools.sh $(TOPOGEN) verify

test: ## Run every test, installing the programs that they need; TEST_ARGS go to the test harness
	scripts/with-tools.sh cargo test --locked -- $(TEST_ARGS)

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings

bench: ## Measure the ratios in docs/figures.md
	cargo build --locked --release
	scripts/with-tools.sh scripts/bench.py target/release/topogen

dist: ## Build a release for this machine, as an archive in dist/
	scripts/dist.sh

known-kinds: ## Add the kinds of CATALOG, a clone of datreeio/CRDs-catalog, to the table
	CATALOG=$(CATALOG) cargo test --locked --bin topogen table::tests::refresh -- --ignored
