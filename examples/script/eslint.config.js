import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config({
  files: ["*.ts", "*.mjs"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  // TypeScript knows Node's names, and finds any that is undefined.
  rules: { "no-undef": "off" },
});
