const char *error_text(int error) { int unused; return "error"; }
