import type { Call } from '@saltern/client';
import type { UserError, Value } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import type { SendPart } from './gathering.ts';

export interface RunRequest {
  readonly kind: 'runner' | 'wheel';
  readonly call: Call;
  readonly requester: Requester;
  readonly timeoutSeconds?: number;
  /** Nobody waits for the result, so it is stored. */
  readonly isAsync?: boolean;
  /** For a caller that can take a large result in parts. It resolves when there is room for the next. */
  readonly sendPart?: SendPart;
  /** Told the run's id before any event bears it. */
  onAccepted?(jid: string): void;
}

export interface RunOutcome {
  readonly value: Value;
  readonly retcode: number;
  readonly success: boolean;
  readonly outputter?: string;
  /** What the function threw. The value is then its text. */
  readonly error?: UserError;
}

export interface Run {
  readonly jid: string;
  readonly tag: string;
  /** As events name it: `runner.jobs.active`, `wheel.key.accept`. */
  readonly fun: string;
  /** It never rejects. */
  readonly finished: Promise<RunOutcome>;
}
