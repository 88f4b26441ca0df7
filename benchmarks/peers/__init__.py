"""tagtide beside the stacks that a user could glue together, in one run."""
