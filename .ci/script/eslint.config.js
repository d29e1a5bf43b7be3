import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // A page joins its scripts into one scope.
    languageOptions: { sourceType: "script" },
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      // TypeScript knows the browser's names and the other scripts', and finds any that is undefined.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
