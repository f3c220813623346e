"""A deck of slides for each chapter, made from its cells. docs/slides.md has the rules."""
