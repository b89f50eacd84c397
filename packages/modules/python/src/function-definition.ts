import type { FunctionDefinition } from '@saltern/engine';
import { isInteger, type Mapping, mapping, type Value } from '@saltern/values';
import * as z from 'zod';
import { callerIn, type InPython } from './callers.ts';
import type { PythonFunction } from './python-function.ts';

/** A function of `_modules/`, as the catalog holds it. */
export function functionDefinition({ path, name, signature, call }: PythonFunction): FunctionDefinition & InPython {
  const { doc, rest, keywords, outputter } = signature;
  const definition: FunctionDefinition = {
    doc: doc ?? '',
    args: z.object(signature.shape()),
    rest,
    keywords,
    outputter,
    async run(given, context) {
      const named: Mapping = new Map(keywords === undefined ? [] : (given[keywords] as Mapping));
      for (const [key, value] of Object.entries(given)) {
        if (signature.names(key) && value !== undefined) named.set(key, value as Value);
      }
      if (keywords !== undefined && context.origin === 'job') {
        const { fun, jid, peer } = context.job;
        for (const [key, value] of mapping({ __pub_fun: fun, __pub_jid: jid, __pub_pid: process.pid }))
          named.set(key, value);
        // Code that signs or hands out secrets trusts it, so no caller may give it.
        if (peer === undefined) named.delete('__pub_id');
        else named.set('__pub_id', peer);
      }
      const spread = signature.spread(named, rest === undefined ? [] : (given[rest] as Value[]));
      const { value, retcode } = await call('call', spread, callerIn(context));
      if (isInteger(retcode)) context.setExitStatus(Number(retcode));
      return value;
    },
  };
  return Object.assign(definition, {
    inPython: [path, name] as InPython['inPython'],
    asWritten: signature.asWritten(),
  });
}
