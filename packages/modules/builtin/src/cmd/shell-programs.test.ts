import { quoteShellWord } from '@saltern/text';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { programsOf } from './shell-programs.ts';

test.each([
  ['mysql -pS db', ['mysql -pS db']],
  ['echo S | chpasswd && printf %s S >/a 2>&1', ['chpasswd']],
  ['A=S B="x S" app run; export C=S', ['app run']],
  ['env A=S app', ['env A=S app']],
  ['if [ "$(cat /a)" = S ]; then ! set-key S; fi', ['cat /a', 'set-key S']],
  ['echo "a `tool S` (b) $(other "S")"', ['tool S', 'other S']],
  ['cmp <(echo S) /a', ['cmp  /a']],
  ['2>/dev/null app <<<S &>/log -v', ['app -v']],
  ["app <<-'END' | tee /a\nit's S\n\tEND\nnext S", ['app', 'tee /a', 'next S']],
  ["app a#S \\\n  b # it's S\n(cd /; make)", ['app a#S b', 'make']],
  ['su -c "echo \\"S\\" \\n" kim', ['su -c echo "S" \\n kim']],
  ['app "S $(open', ['open', 'app S ']],
])('%j starts %j', (line, programs) => {
  expect(programsOf(line).map((words) => words.join(' '))).toEqual(programs);
});

test('quoted words reach the program as they are, and an echo of them reaches none', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a1 \n\'"\\$()`<>&|;#=') });
  fc.assert(
    fc.property(fc.array(word), (words) => {
      const quoted = words.map(quoteShellWord).join(' ');
      expect(programsOf(`echo ${quoted} | app ${quoted}`)).toEqual([['app', ...words]]);
    }),
    { seed: 1 },
  );
});
