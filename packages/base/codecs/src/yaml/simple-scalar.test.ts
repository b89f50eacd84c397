import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repr } from '../../../values/src/print.ts';
import { YamlError } from './error.ts';
import { parseYaml } from './parse.ts';

const word = fc.constantFrom(
  ...'a|/opt/x|salt://a.j2|12|0644|1.5|no|null|a b|a  b|a:b|a#b|a,b|é|-1|1:30|a?'.split('|'),
);
const line = fc.record({
  indent: fc.constantFrom('', '', '  ', '  ', '    '),
  shape: fc.constantFrom('K_: V_', '- K_: V_', '- V_', 'K_:', 'V_', 'K_: [V_, {K_: V_}]', '# V'),
  key: word,
  value: word,
});

/** A space before each colon, comma, bracket and line end means nothing, and only the general rules read it. */
function outcomeOf(lines, gap: string): string {
  const written = lines.map(
    ({ indent, shape, key, value }) => indent + shape.replace(/[KV_]/g, (mark) => ({ K: key, V: value, _: gap })[mark]),
  );
  try {
    return repr(parseYaml(`${written.join('\n')}\n`, { duplicateKeys: 'last' }));
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return `${error.place.line}: ${error.message}`;
  }
}

test('simple scalars are read as the general rules read them', () => {
  // Where a scalar goes on over a line, the spaces would be part of it.
  const withoutGaps = (text: string): string => text.replace(/ (?=[:,}\]])/g, '');
  fc.assert(
    fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      expect(outcomeOf(lines, '')).toBe(withoutGaps(outcomeOf(lines, ' ')));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each(['k: WORD\nl: 1', 'WORD: 1', 'WORD', '[WORD]', 'k: a b WORD:\n'])('%j bears a word of megabytes', (shape) => {
  const long = 'w'.repeat(20_000_000);
  const read = (text: string): string => {
    try {
      return repr(parseYaml(text));
    } catch (error) {
      return String(error);
    }
  };
  expect(read(shape.replace('WORD', long)).replace(long, 'w')).toBe(read(shape.replace('WORD', 'w')));
});
