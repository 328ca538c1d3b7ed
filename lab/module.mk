# `make matrix` runs the shipped matrix of LAB_STACK, or MATRIX=FILE, with any ARGS.
# `make matrix-image` builds the image for lab/matrix/job/job.yaml.

MATRIX_IMAGE ?= pglab-matrix:$(VERSION)

.PHONY: matrix matrix-image
matrix: $(PGLAB)
	@[ -f "stacks/$$LAB_STACK/operator.yaml" ] || scripts/install-packages scripts/packages/lab.txt \
		$(wildcard scripts/packages/stack-$(LAB_STACK).txt)
	@exec $(PGLAB) matrix "$${MATRIX:-$${LAB_STACK:-patroni}}" $(ARGS)

matrix-image:
	docker build --file lab/matrix/job/Dockerfile --tag $(MATRIX_IMAGE) .
