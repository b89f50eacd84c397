import type { Context, ReadContext } from '@saltern/engine';
import { type Mapping, str } from '@saltern/values';

const GRAIN = 'state_runs_disabled';

const listIn = (grains: Mapping): string[] => [grains.get(GRAIN) ?? []].flat().map(str);

export const disabledStates = async (context: ReadContext): Promise<string[]> => listIn(await context.grains());

export async function switchStates(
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
