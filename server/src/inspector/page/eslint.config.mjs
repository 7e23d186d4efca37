// The type checker finds undefined names. These rules find the rest, and keep every way from text to markup shut.

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment", "write"];
const rules = [
  "array-callback-return", "eqeqeq", "no-constant-binary-expression", "no-constant-condition", "no-dupe-keys",
  "no-empty", "no-eval", "no-implied-eval", "no-new-func", "no-script-url", "no-self-compare", "no-unreachable",
  "no-unused-private-class-members", "no-unused-vars", "no-useless-assignment", "no-var", "prefer-const",
];

export default [{
  rules: {
    ...Object.fromEntries(rules.map((rule) => [rule, "error"])),
    "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Names must stay text." }))],
  },
}];
