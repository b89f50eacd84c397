import { UserError } from '@saltern/values';
import type { Marks, Open } from '../../provenance/marks.ts';
import { FOREIGN_KEY, type Masks, type Origin } from '../../provenance/masks.ts';
import { SLOT_PREFIX } from '../../provenance/slot.ts';
import { after, type Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import { textOf } from '../values/conversion.ts';
import { type Item, type RenderState, type Run, unmarked } from '../values/item.ts';
import { leavesOf, mapLeaves, textsOf } from '../values/leaves.ts';

/** They write their operand in a syntax that a parser reads back. */
const SERIALIZERS =
  /^(json|tojson|yaml|yaml_(dquote|squote|encode)|dict_to_sls_yaml_params|python|pprint|repr|slsutil\.serialize)$/;
/** They put texts together, and change none. */
const JOINERS = /^(~|\+|%|format|format_map|join|indent|string|safe)$/;
/** A place in a format that may cut, pad or quote what is put there. */
const RESHAPING_FIELD = /%(\([^)]*\))?([-#\d.* +]+s|[-#\d.* +]*[ra])|\{[^{}]*[:![]/;
/** They compare the items of a list. */
const COMPARERS = /^(sort|sorted_ignorecase|unique|min|max|union|intersect|(symmetric_)?difference)$/;
const TRIMMERS = /^(trim|[lr]?strip)$/;
/** They ask only what kind of value it is, or whether it is empty. */
const QUERIES = /^(length|count|is_list|is_iter|sequence)$/;
const DECODERS = /decode|deserialize/;

const isText = (item: Item): item is string => typeof item === 'string';

async function opened(inputs: readonly Item[], marks: Marks, open: Open): Promise<Item[]> {
  const plaintexts = new Map<string, string>();
  for (const text of textsOf([...inputs])) if (marks.holdsMark(text)) plaintexts.set(text, await open(text));
  return inputs.map((input) => mapLeaves(input, (text) => plaintexts.get(text) ?? text));
}

/** `undefined` for what fails, as decoding a token does. */
function attempt(run: Run, inputs: readonly Item[]): Eventually<Item | undefined> {
  const failed = (error: unknown): undefined => {
    if (!(error instanceof UserError)) throw error;
  };
  try {
    const result = run(inputs);
    return result instanceof Promise ? result.catch(failed) : result;
  } catch (error) {
    return failed(error);
  }
}

/** Where tokens cannot be opened yet, as in an SLS file: the work waits for the state, behind a handle of its own. */
function postponed(name: string, inputs: readonly Item[], run: Run, marks: Marks): string {
  const kept = inputs.map((input) => mapLeaves(input, (text) => text));
  const shown = `${textsOf(kept).find((text) => marks.holdsToken(text))}|${name}`;
  return marks.transformed(shown, async (open) => {
    const made = unmarked(await run(await opened(kept, marks, open)));
    return made instanceof Uint8Array ? fail(`'${name}' made bytes of a sealed value, and not text`) : textOf(made);
  });
}

/** Whether a result holds the operand's tokens as they were, which is right only if it left their secrets alone too. */
function keepsTokens(name: string, operand: Item, texts: readonly string[], result: Item, marks: Marks): boolean {
  if (!isText(operand)) return JOINERS.test(name);
  if (name === 'join') return !marks.holdsToken(operand);
  if (/^(%|format)/.test(name)) return !RESHAPING_FIELD.test(operand);
  if (JOINERS.test(name)) return true;
  const handles = texts.flatMap((text) => marks.handlesIn(text));
  const kept = new Set(textsOf(result).flatMap((text) => marks.handlesIn(text)));
  // Text of several lines in which something is replaced is a macro's piece of the document, not a value.
  const isTidied = TRIMMERS.test(name)
    ? !handles.includes(operand)
    : name.endsWith('replace') && operand.includes('\n');
  const isAroundTokens = !marks.holdsToken(operand) || isTidied;
  return isAroundTokens && handles.every((handle) => kept.has(handle));
}

/** Runs it on the secrets and not on their tokens: at once in a file's template, and otherwise when the state runs. */
function onSecrets(name: string, inputs: readonly Item[], run: Run, marks: Marks, open?: Open): Eventually<Item> {
  const operand = unmarked(inputs[0] as Item);
  const isSealed = isText(operand) && marks.holdsToken(operand);
  const looksAtMark = (item: Item): boolean => isText(item) && marks.holdsMark(item);
  if (open && (looksAtMark(operand) || (COMPARERS.test(name) && inputs.flat().some(looksAtMark))))
    return opened(inputs, marks, open).then(run);
  return after(isSealed ? attempt(run, inputs) : run(inputs), (result): Eventually<Item> => {
    if (result === undefined) return postponed(name, inputs, run, marks);
    const made = unmarked(result);
    if (!isText(made) && !isSealed) return result;
    const all = textsOf([...inputs]);
    const texts = all.filter((text) => marks.holdsMark(text));
    const isChoice = !isText(operand) && !SERIALIZERS.test(name) && all.includes(made as string);
    if (texts.length === 0 || isChoice) return result;
    if (open) return opened(inputs, marks, open).then(run);

    if (!texts.some((text) => marks.holdsToken(text))) {
      if (marks.holdsSlot(made as string)) return result;
      const wasSlot = isText(operand) && marks.isSlot(operand);
      return after(run(inputs.map((input) => mapLeaves(input, (text) => marks.plain(text)))), (again) =>
        wasSlot && isText(again) && again.startsWith(SLOT_PREFIX)
          ? marks.trust(SLOT_PREFIX) + again.slice(SLOT_PREFIX.length)
          : again,
      );
    }
    if (SERIALIZERS.test(name)) {
      const wrapped = (text: string): string => (marks.holdsToken(text) ? marks.serialized(text) : text);
      return run(inputs.map((input) => mapLeaves(input, wrapped)));
    }
    if (keepsTokens(name, operand, texts, result, marks) || QUERIES.test(name)) return result;
    if (isText(made) || made instanceof Uint8Array) return postponed(name, inputs, run, marks);
    return fail(
      `'${name}' cannot look into a sealed value here, where it is not opened`,
      "Do this in a file's template, or before the value is sealed.",
    );
  });
}

const worstOf = (origins: readonly (Origin | undefined)[]): Origin | undefined =>
  origins.includes('foreign') ? 'foreign' : origins.find(Boolean);

/** Most inputs are a few numbers and texts of the tree's own, with no keywords, which need no search for data. */
function arePlainlyOwn(inputs: readonly Item[], masks: Masks): boolean {
  for (const item of inputs) {
    if (typeof item === 'string') {
      if (masks.originOf(item)) return false;
    } else if (typeof item === 'object' && item !== null && !(item instanceof Map && item.size === 0)) return false;
  }
  return true;
}

/** Notes which of a result is data. The masked form of a text is what the same work makes of masked inputs. */
function follow(name: string, inputs: readonly Item[], result: Item, masks: Masks, again?: Run): Eventually<unknown> {
  const operand = unmarked(inputs[0] as Item);
  const made = unmarked(result);
  if (!isText(made)) {
    const sources = DECODERS.test(name) ? inputs : [operand];
    const origin = worstOf(
      sources.map((each) => (isText(each) || each instanceof Uint8Array ? masks.originOf(each) : undefined)),
    );
    return origin && masks.add(leavesOf(made), origin);
  }
  const leaves = leavesOf([...inputs]);
  const origin = worstOf(leaves.map((leaf) => masks.originOf(leaf)));
  if (!origin || leaves.includes(made)) return undefined;
  const isMixed = JOINERS.test(name) || SERIALIZERS.test(name) || !(isText(operand) && masks.isAllData(operand));
  if (!again || !isMixed || DECODERS.test(name)) return masks.add(made, origin);
  const masked = inputs.map((input) =>
    mapLeaves(
      input,
      (text) => masks.maskedOf(text),
      (mapping) => (masks.isForeignMapping(mapping) ? FOREIGN_KEY : ''),
    ),
  );
  return after(attempt(again, masked), (form) => {
    const text = unmarked(form ?? null);
    if (isText(text)) masks.addMixed(made, text, origin);
    else masks.add(made, origin);
  });
}

/**
 * Everything that can make new text goes through here, so that a secret is worked on in place of its token, and so
 * that what is made of data counts as data. Work that waits for something is done only once, unless it `isPure`.
 */
export function operate(
  name: string,
  inputs: readonly Item[],
  run: Run,
  { masks, environment: { provenance, open } }: RenderState,
  isPure: boolean,
): Eventually<Item> {
  const marks = provenance?.marks;
  const needsSecrets = marks?.areInUse && !((name === '~' || name === '+') && inputs.every(isText));
  const work: Run = needsSecrets ? (given) => onSecrets(name, given, run, marks, open) : run;
  const result = work(inputs);
  const isDone = !(result instanceof Promise);
  if (!masks || (isDone && arePlainlyOwn(inputs, masks))) return result;
  const again = isPure || isDone ? work : undefined;
  return after(result, (made) => after(follow(name, inputs, made, masks, again), () => made));
}
