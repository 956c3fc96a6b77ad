const js = require("@eslint/js");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: { console: "readonly", process: "readonly" } },
    rules: { curly: "error", eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" },
  },
];
