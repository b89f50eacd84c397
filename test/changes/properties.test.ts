import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keywords, scratchMinion } from '../support/scratch-minion.ts';
import { addLinks, MACHINE, pictureOf, randomSls } from './random-runs.ts';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 40) }, (_, seed) => seed);

const idsOf = (results, counts) => Object.values(results).flatMap((one) => (counts(one) ? one.__id__ : []));
const changed = ({ changes }) => Object.keys(changes).length > 0;

test.each(SEEDS)('the preview of run %i names what it changes, and an undo takes that back', async (seed) => {
  const minion = await scratchMinion(MACHINE);
  const look = async () => [pictureOf(join(minion.root, 'm')), await minion.call('grains.get', 'rack')];
  addLinks(minion.root);
  const sls = randomSls(seed, minion.root);
  minion.write({ 'salt/run.sls': sls });
  const before = await look();

  const preview = await minion.call('state.apply', 'run', keywords({ test: true }));
  expect(await look()).toEqual(before);
  const real = await minion.call('state.apply', 'run');
  const told = `${sls.replace(/\s+/g, ' ')}\n${Object.values(preview).map(({ comment }, at) => `${comment} / ${Object.values(real)[at].comment}\n`)}`;
  expect(
    idsOf(preview, (one) => one.result === null || changed(one)),
    told,
  ).toEqual(idsOf(real, changed));
  expect(
    idsOf(preview, ({ result }) => result === false),
    told,
  ).toEqual(idsOf(real, ({ result }) => result === false));

  if (idsOf(real, changed).length === 0) return;
  const after = await look();
  const undone = await minion.call('state.undo');
  expect(Object.values(undone).filter(({ result }) => result !== true)).toEqual([]);
  expect(await look()).toEqual(before);

  const [{ jid }] = await minion.call('state.history');
  await minion.call('state.undo', jid);
  expect(await look()).toEqual(after);
});
