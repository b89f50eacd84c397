import { CannotUndo, itemsReversal, perform, step } from '@saltern/kit';
import * as sets from './sets.ts';

/** No entry has a blank in its name. */
const ITSELF = 'the set';

/** Without what the kernel changes by itself. A timeout of 0 never ends. */
const lasting = (entry: string): string =>
  entry.replace(/"[^"]*"| (?:timeout [1-9]|packets \d|bytes \d)\d*/g, (found) => (found.startsWith('"') ? found : ''));

export const setReversal = <Args>(nameOf: (args: Args) => string) =>
  itemsReversal<Args>({
    async read(args, context) {
      const set = await sets.readSet(context, nameOf(args));
      if (set === undefined) return {};
      const entries = set.entries.map((entry) => [sets.memberOf(entry), lasting(entry)]);
      return Object.fromEntries([[ITSELF, set.header.replace(/ (hashsize|initval) \w+/g, '')], ...entries]);
    },
    async put(due, args, context, isForced) {
      const [name, itself] = [nameOf(args), due.find(({ key }) => key === ITSELF)];
      if (itself && itself.was === undefined) {
        const held = (await sets.readSet(context, name))?.entries.length ?? 0;
        if (held >= due.length && !isForced)
          throw new CannotUndo(`the set ${name} has other entries, which force=True removes with it`);
        return perform(context, [sets.run('destroy', name)]);
      }
      const entries = due.filter((one) => one !== itself);
      const stdin = [
        itself ? `${itself.was}\n` : '',
        sets.script(
          'del',
          name,
          entries.flatMap(({ key, was }) => (was === undefined ? key : [])),
        ),
        sets.script(
          'add',
          name,
          entries.flatMap(({ was }) => was ?? []),
        ),
      ].join('');
      return perform(context, [step.run(['ipset', '-exist', 'restore'], { stdin })]);
    },
  });
