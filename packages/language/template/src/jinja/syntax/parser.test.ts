import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderEnvironment } from '../../../../../../test/support/render-environment.ts';
import { RenderError } from '../../render-error.ts';
import { renderJinja } from '../render.ts';

const environment = renderEnvironment();
const render = async (source: string): Promise<string> =>
  (await renderJinja({ source, saltenv: 'base' }, environment)).text;
const SEEDED = { seed: 3006, numRuns: 500 };

const PRECEDENCE = { or: 1, and: 2, '+': 3, '-': 3, '*': 4, '//': 4, '%': 4 } as const;
type Operator = keyof typeof PRECEDENCE;
type Tree = number | [Tree, Operator, Tree];

const { tree } = fc.letrec<{ tree: Tree }>((again) => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.integer({ min: 1, max: 9 }),
    fc.tuple(again('tree'), fc.constantFrom(...(Object.keys(PRECEDENCE) as Operator[])), again('tree')),
  ),
}));

const bracketed = (node: Tree): string =>
  typeof node === 'number' ? `${node}` : `(${bracketed(node[0])} ${node[1]} ${bracketed(node[2])})`;

function bare(node: Tree, around = 0): string {
  if (typeof node === 'number') return `${node}`;
  const level = PRECEDENCE[node[1]];
  const text = `${bare(node[0], level)} ${node[1]} ${bare(node[2], level + 1)}`;
  return level < around ? `(${text})` : text;
}

test('brackets that precedence makes needless change nothing', async () => {
  const outcome = (expression: string): Promise<string> =>
    render(`{{ ${expression} }}`).catch((error) => error.cause.message);
  await fc.assert(
    fc.asyncProperty(tree, async (node) => {
      expect(await outcome(bare(node))).toBe(await outcome(bracketed(node)));
    }),
    SEEDED,
  );
});

test('any text survives a raw block and a string literal', async () => {
  const texts = fc.string({
    unit: fc.constantFrom('{{', '}}', '{%', '%}', '{#', '\\', "'", '"', '\n', ' ', 'é', '😀', 'a'),
  });
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      expect(await render(`{% raw %}${text}{% endraw %}`)).toBe(text);
      expect(await render(`{{ ${JSON.stringify(text)} }}`)).toBe(text);
    }),
    SEEDED,
  );
});

test('any jumble of tokens renders, or fails at one of its lines', async () => {
  const words =
    "{{ }} {% %} {# #} -%} ( ) [ ] { } , : . | ~ * ** = == - ' 'a' 1 1.5 x none \n if else endif for in endfor set endset is not macro endmacro call block raw filter upper range import as";
  const jumbles = fc.tuple(
    fc.constantFrom('{{', '{%'),
    fc.array(fc.constantFrom(...words.split(' ')), { maxLength: 10 }),
    fc.constantFrom('}}', '%}'),
  );
  await fc.assert(
    fc.asyncProperty(jumbles, async (parts) => {
      const source = parts.flat().join(' ');
      const outcome = await render(source).catch((error) => error);
      if (typeof outcome === 'string') return;
      expect(outcome).toBeInstanceOf(RenderError);
      expect(outcome.place.source).toBe(source.split('\n')[outcome.place.line - 1] ?? 'no such line');
    }),
    SEEDED,
  );
});
