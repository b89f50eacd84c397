import { type Context, defineFunction, type ReadContext } from '@saltern/kit';
import { type Mapping, str } from '@saltern/values';
import * as z from 'zod';
import { nameList } from './options.ts';

const GRAIN = 'state_runs_disabled';

const listIn = (grains: Mapping): string[] => [grains.get(GRAIN) ?? []].flat().map(str);

export const disabledStates = async (context: ReadContext): Promise<string[]> => listIn(await context.grains());

async function change(
  context: Context,
  names: readonly string[],
  becoming: 'disabled' | 'enabled',
): Promise<{ res: boolean; msg: string }> {
  let messages: string[] = [];
  await context.changeGrains((grains) => {
    const disabled = new Set(listIn(grains));
    messages = names.map((name) => {
      const isSoAlready = disabled.has(name) === (becoming === 'disabled');
      if (becoming === 'disabled') disabled.add(name);
      else disabled.delete(name);
      return `Info: ${name} state ${isSoAlready ? 'already ' : ''}${becoming}.`;
    });
    return new Map([[GRAIN, [...disabled]]]);
  });
  return { res: true, msg: messages.join('\n') };
}

const args = z.object({
  states: nameList.describe('SLS names, globs of state functions, or `highstate`; as a list or separated by commas.'),
});

export const disable = defineFunction({
  doc: 'Keeps SLS files, state functions or the highstate from running on this minion until `state.enable`.',
  args,
  run: ({ states }, context) => change(context, states, 'disabled'),
});

export const enable = defineFunction({
  doc: 'Lets what `state.disable` switched off run again.',
  args,
  run: ({ states }, context) => change(context, states, 'enabled'),
});

export const listDisabled = defineFunction({
  doc: 'Lists what `state.disable` has switched off.',
  args: z.object({}),
  run: (_args, context) => disabledStates(context),
});
