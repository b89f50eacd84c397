import type { Value } from '@saltern/values';
import { refuseEncodedTokens } from '../../provenance/encoded-tokens.ts';
import { TOKEN } from '../../provenance/marks.ts';
import { mapTexts, textsIn } from '../../provenance/texts.ts';
import type { Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import type { Item, RenderState } from '../values/item.ts';
import { leavesOf, mapLeaves, textsOf } from '../values/leaves.ts';

/** They give the tree's, the pillar's or their arguments' texts as they are. */
const CARRIERS =
  /^((pillar|config|defaults|jinja)\.\w+|grains\.(get|fetch|items?)|\w+\.filter_by|slsutil\.(merge|merge_all|update|renderer))$/;
/** They compute from their arguments alone, as filters do. */
const PURE =
  /^(hashutil\.(?!digest_file|\w+file$)\w+|slsutil\.(de)?serialize|shadow\.gen_password|random\.(shadow_)?hash)$/;
/** They give what other machines say. */
export const FOREIGN = /^((mine|publish)\.\w+|saltutil\.(runner|cmd|cmd_iter))$/;

/** What a call needs of the render that makes it. */
type Caller = Pick<RenderState, 'environment' | 'masks' | 'operate'>;

type Call = (inputs: readonly Item[]) => Promise<Item>;

const readsTree = (name: string, [path]: readonly Item[]): boolean =>
  name === 'cp.get_file_str' && typeof path === 'string' && path.startsWith('salt://');

/** Any other function gets slots and tokens as they were written. Those that it gives back are trusted as before. */
async function callUnmarked(name: string, inputs: readonly Item[], call: Call, render: Caller): Promise<Item> {
  const marks = render.environment.provenance?.marks;
  const given = marks?.areInUse ? textsOf([...inputs]) : [];
  const marked = given.filter((text) => marks?.holdsMark(text));
  if (!marks || marked.length === 0) return call(inputs);

  const result = (await call(inputs.map((input) => mapLeaves(input, (text) => marks.plain(text))))) as Value;
  const originals = new Map(given.map((text) => [marks.plain(text), text]));
  const handles = marked.flatMap((text) => (marks.holdsPendingWork(text) ? [] : marks.handlesIn(text)));
  const tokens = new Set(handles.map((handle) => marks.plain(handle)));
  const texts = textsIn(result);
  const isMadeOfToken =
    marked.some((text) => marks.holdsToken(text)) &&
    texts.some((text) => text !== '' && !originals.has(text)) &&
    !texts.some((text) => text.match(TOKEN));
  if (isMadeOfToken) {
    fail(
      `${name} was given a sealed value, which it cannot open, so what it made of that would be wrong`,
      "Give the value to a state or to a slot, which opens it, or use a filter in a file's template.",
    );
  }
  return mapTexts(result, (text) => originals.get(text) ?? marks.trust(text, (found) => tokens.has(found)));
}

/** Calls an execution function for a template, and notes whose word its result is. */
export function callForTemplate(name: string, inputs: readonly Item[], call: Call, render: Caller): Eventually<Item> {
  const { provenance } = render.environment;
  if (!provenance || CARRIERS.test(name)) return call(inputs);
  if (PURE.test(name)) return render.operate(name, inputs, call, true);
  const { marks } = provenance;
  if (name === 'secret.seal' || readsTree(name, inputs))
    return call(inputs).then((result) => marks.trust(result as Value));
  return callUnmarked(name, inputs, call, render).then((result) => {
    refuseEncodedTokens(result as Value, marks, name);
    const data = () => leavesOf(result).filter((leaf) => typeof leaf !== 'string' || !marks.holdsSlot(leaf));
    if (FOREIGN.test(name)) provenance.masks.add(data(), 'foreign');
    else render.masks?.add(data(), 'local');
    return result;
  });
}
