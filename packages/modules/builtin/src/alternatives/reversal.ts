import { CannotUndo, itemsReversal, perform } from '@saltern/kit';
import { change, groupNamed, register } from './groups.ts';

/** The other keys are the programs' paths. */
const CHOICE = 'the choice';

export const reversal = itemsReversal<{ name: string; link?: string }>({
  async read({ name }, context) {
    const { group } = await groupNamed(context, name);
    if (group === undefined) return {};
    const programs = Array.from(group.priorities, ([path, priority]) => [
      path,
      JSON.stringify({ link: group.link, priority, followers: group.followers.get(path) }),
    ]);
    return Object.fromEntries([...programs, ...(group.auto || !group.current ? [] : [[CHOICE, group.current]])]);
  },
  async put(due, { name, link: given }, context) {
    const { tool } = await groupNamed(context, name);
    const steps = due.map(({ key: path, was }) => {
      if (path === CHOICE) return was === undefined ? change(tool, 'auto', name) : change(tool, 'set', name, was);
      if (was === undefined) return change(tool, 'remove', name, path);
      const { link = given, priority, followers } = JSON.parse(was);
      if (link === undefined) throw new CannotUndo(`${tool} does not tell which link ${name} had`);
      return register(tool, { name, link, path, priority }, followers);
    });
    // A program must be registered before it can be chosen.
    const choice = due.findIndex(({ key }) => key === CHOICE);
    await perform(context, [...steps.filter((_, at) => at !== choice), steps[choice]]);
  },
});
