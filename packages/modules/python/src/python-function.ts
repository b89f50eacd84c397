import type { LooseRecord } from '@saltern/values';
import type { Caller, Returned } from './interpreter.ts';
import type { Signature } from './signature.ts';

export interface PythonFunction {
  readonly path: string;
  readonly name: string;
  readonly signature: Signature;
  call(
    operation: 'call' | 'state' | 'ext_pillar' | 'renderer',
    details: LooseRecord,
    caller: Caller,
  ): Promise<Returned>;
}
