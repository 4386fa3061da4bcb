"""The bundled models, one folder each; installed as hazecli.weights."""
