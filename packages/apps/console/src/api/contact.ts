import { Pacer } from '../state/pacer.ts';
import { SharedValue } from '../state/shared-value.ts';
import { ApiFault, faultOf, NO_ANSWER, request } from './http.ts';
import { noticeEnd } from './session.ts';

const PULSE_MS = 3000;
const PULSE_IN_OUTAGE_MS = 1000;
const PATIENCE_MS = 5000;

interface Outage {
  readonly fault: ApiFault;
  /** When the master last answered. */
  readonly sinceMs: number;
}

/** Set while the API or the master does not answer. Pages then ask nothing, and all ask again when it ends. */
export const outage = new SharedValue<Outage | undefined>(undefined);

let pulse: Pacer | undefined;

/** For whoever has met a sign of an outage. */
export const checkContact = (): void => pulse?.soon();

/** Returns how to stop. */
export const onContactBack = (listener: () => void): (() => void) => outage.follow((now) => now || listener());

/** The API asks the master for a session, and answers `login` by itself. */
async function faultOfContact(): Promise<ApiFault | undefined> {
  const ask = (path: string): Promise<ApiFault | undefined> =>
    request(path, { timeoutMs: PATIENCE_MS }).then(() => undefined, faultOf);
  const fault = await ask('session');
  if (fault) noticeEnd(fault);
  if (fault?.kind !== 'unreachable') return undefined;
  if (fault.message !== NO_ANSWER) return fault;
  return new ApiFault('unreachable', `${(await ask('login')) ? 'salt-api' : 'The master'} does not answer.`);
}

/** A frozen process keeps its connections open, so only a question shows that it is gone. Returns how to stop. */
export function watchContact(): () => void {
  const leaving = new AbortController();
  let answeredMs = Date.now();
  async function check(): Promise<void> {
    if (document.hidden) return;
    const fault = await faultOfContact();
    if (leaving.signal.aborted) return;
    if (!fault) answeredMs = Date.now();
    if (fault?.message !== outage.value?.fault.message) outage.set(fault && { fault, sinceMs: answeredMs });
  }
  const own = new Pacer(check, () => (outage.value ? PULSE_IN_OUTAGE_MS : PULSE_MS), 0);
  pulse = own;
  own.now();
  document.addEventListener('visibilitychange', () => own.now(), { signal: leaving.signal });
  return () => {
    leaving.abort();
    own.stop();
    outage.set(undefined);
  };
}
