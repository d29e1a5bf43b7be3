import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: { document: "readonly", HTMLElement: "readonly" } },
    rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
];
