// The rounds of the fault test in which a plan goes out, fails on one minion, and is undone.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { ROOT } from './hosts.mjs';

export const STATES = `${ROOT}/states`;
const PARTS = ['first', 'second'];

const pathOf = (round, minion, part) => `${ROOT}/rounds/${round.number}.${minion}.${part}`;

/** Gives the job's id. */
export async function startRelease(client, round, batch) {
  const [first, second] = PARTS.map((part) => pathOf(round, '{{ grains.id }}', part));
  mkdirSync(STATES, { recursive: true });
  writeFileSync(
    `${STATES}/release.sls`,
    `first: {file.managed: [name: '${first}', contents: new]}
pause: {cmd.run: [name: sleep 0.3, undo: sleep 0.3]}
second: {file.managed: [name: '${second}', contents: new]}
verdict: {cmd.run: [name: 'test {{ grains.id }} != m4', undo: 'true']}
`,
  );
  const { id, groups } = await client.runner('plan.create', '*', 'release');
  const minions = groups.flatMap((group) => group.minions);
  const options = { batch, failhard: true, undoOnFailure: true, kwargs: { stored_plan: id } };
  return client.cmdAsync(minions, 'state.apply', ['release'], options);
}

/** A minion has none of the release, or is named as not undone. Only if nothing failed may it have all. Gives the stages. */
export function checkRelease(round, { undo, minions: by }, minions) {
  for (const minion of minions) {
    const has = PARTS.filter((part) => existsSync(pathOf(round, minion, part)));
    if (!undo && by.succeeded?.includes(minion)) assert.deepEqual(has, PARTS, `${minion} lacks a part of the release`);
    else if (!undo?.[minion]?.not_undone) assert.deepEqual(has, [], `${minion} is not undone, and is not named`);
  }
  if (by.failed || by.interrupted || by.skipped) assert(undo || !by.succeeded, 'a failed release was not undone');
  return Object.values(undo ?? {}).map(({ stage }) => stage);
}
