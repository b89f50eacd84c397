/** The types that the documentation names, and what each means to a reader. */
export const TYPE_WORDS = {
  text: 'A string. A number is taken as its text.',
  boolean: '`True` or `False`.',
  integer: 'A whole number.',
  number: 'A number, which may have a fraction.',
  bytes: 'Binary data.',
  list: 'A list. Most arguments also take one item in its place.',
  'list of texts': 'A list of strings. Most arguments also take one string in its place.',
  'list of mappings': 'A list such as `[{nginx: 1.22.1-9}, {curl: latest}]`.',
  mapping: 'Keys with values, such as `{port: 80}`.',
  'file mode': "Octal permissions, such as `'0644'`.",
  URL: 'A `salt://`, `https://` or other address of a file, or an absolute path on the minion.',
  'list of URLs': 'Several such addresses.',
  target: 'An expression that selects minions, or a list of their ids.',
  time: 'Seconds, or a time such as `90s`, `5m`, `1h` or `2d`.',
  'any value': 'Whatever YAML can express.',
} as const;

export type TypeWord = keyof typeof TYPE_WORDS;
