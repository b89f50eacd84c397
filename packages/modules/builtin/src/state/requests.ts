import { join } from 'node:path';
import { callFunction } from '@saltern/engine';
import { arg, type Context, defineFunction } from '@saltern/kit';
import { changeRecord, readRecord } from '@saltern/session';
import { isMapping, type Mapping, mapping, type Value } from '@saltern/values';
import * as z from 'zod';

const pathOf = ({ settings }: Context): string => join(settings.cachedir, 'state-requests.v1');

const name = arg.text.describe("The request's name.");
const kwargs = arg.mapping.describe('Further arguments of `state.apply`.');

async function applyAsJob(context: Context, mods: Value, options: Mapping): Promise<Value> {
  const { value, status } = await callFunction(context, 'state.apply', [mods], options);
  if (status !== 0) context.setExitStatus(status);
  return value;
}

const request = defineFunction({
  doc: "Previews a `state.apply`, and keeps it for the minion's own administrator to check and run.",
  examples: ['salt db1 state.request postgres'],
  args: z.object({
    mods: arg.of('text', 'list of texts').default(null).describe('The SLS files. Without any, the highstate.'),
    name: name.default('default'),
    kwargs,
  }),
  keywords: 'kwargs',
  outputter: 'highstate',
  async run({ mods, name, kwargs }, context) {
    const preview = await applyAsJob(context, mods, new Map([...kwargs, ['test', true]]));
    await changeRecord(context.host.storage, pathOf(context), (record) =>
      record.set(name, mapping({ test_run: preview, mods, kwargs })),
    );
    return preview;
  },
});

const checkRequest = defineFunction({
  doc: 'Returns the kept requests by name, or one of them, each with its preview.',
  args: z.object({ name: name.optional() }),
  run({ name }, context) {
    const record = readRecord(context.host.storage, pathOf(context));
    return name === undefined ? record : (record.get(name) ?? {});
  },
});

const clearRequest = defineFunction({
  doc: 'Forgets one request, or all. Returns False if there is none of that name.',
  args: z.object({ name: name.optional() }),
  run: ({ name }, context) =>
    changeRecord(context.host.storage, pathOf(context), (record) => {
      if (name !== undefined) return record.delete(name);
      record.clear();
      return true;
    }),
});

const runRequest = defineFunction({
  doc: 'Runs a kept request, and forgets it.',
  examples: ['salt-call state.run_request'],
  args: z.object({ name: name.default('default'), kwargs }),
  keywords: 'kwargs',
  outputter: 'highstate',
  async run({ name, kwargs }, context) {
    const kept = readRecord(context.host.storage, pathOf(context)).get(name);
    if (!isMapping(kept)) return {};
    const options = new Map([...(kept.get('kwargs') as Mapping)].filter(([key]) => key !== 'test'));
    const results = await applyAsJob(context, kept.get('mods') ?? null, new Map([...options, ...kwargs]));
    // A list means that nothing ran, so the request stays.
    if (isMapping(results)) await changeRecord(context.host.storage, pathOf(context), (record) => record.delete(name));
    return results;
  },
});

export const functions = { check_request: checkRequest, clear_request: clearRequest, request, run_request: runRequest };
