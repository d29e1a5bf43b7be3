import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // TypeScript knows the browser's names, and finds any that is undefined.
    rules: { eqeqeq: "error", "no-undef": "off", "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
];
