import { expect, test } from 'vitest';
import { parseYaml } from '../../codecs/src/yaml/parse.ts';
import { prettyPrint } from './pretty-print.ts';

const [x, y] = ['x'.repeat(40), 'y'.repeat(40)];

test.each([
  ['{b: 1, a: [~], 3: 0}', "{3: 0, 'a': [None], 'b': 1}"],
  [`{a: [${x}, ${y}], b: 1}`, `{'a': ['${x}',\n       '${y}'],\n 'b': 1}`],
  [`[${x} ${y}]`, `['${x} '\n '${y}']`],
  [`${x} ${y}`, `('${x} '\n '${y}')`],
])('%s', (yaml, expected) => {
  expect(prettyPrint(parseYaml(yaml))).toBe(expected);
});
