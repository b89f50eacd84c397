import { arg } from '@saltern/arguments';
import * as z from 'zod';
import { callOnMaster } from '../orchestration/launch.ts';
import { type RunnerDefinition, RunnerResult, runnersNeeding } from './define.ts';

const defineRunner = runnersNeeding('config', 'ownCommand', 'settings');

/** No caller can give a keyword that begins with two underscores. */
const anyArguments = z.object({ __args: z.array(arg.value), __kwargs: arg.mapping });

/** Stands for a runner of the tree's, which is loaded, given its arguments and run in a process, as an orchestration is. */
export const ownRunner = (fun: string): RunnerDefinition =>
  defineRunner({
    doc: 'A runner of `_runners/`.',
    worksIdle: true,
    args: anyArguments,
    rest: '__args',
    keywords: '__kwargs',
    async run({ __args: args, __kwargs: kwargs }, context) {
      const { value, retcode, outputter } = await callOnMaster({ fun, args, kwargs, isRunner: true }, context);
      return new RunnerResult(value, { retcode, outputter });
    },
  });
