import type { Call, JobRequest } from '@saltern/client';
import { toValue, type Value } from '@saltern/values';
import type { Requester } from '../access/requester.ts';
import { seesAllJobs } from '../access/visibility.ts';
import { shownCalls, shownText } from '../audit/arguments.ts';
import { ROOM } from '../audit/jobs.ts';

// `overview.*` shows everybody's jobs, which must be no way round the mask on pillar.

/** Their returns are pillar, or what takes as much right to read. */
const SHOWS_SECRETS =
  /^(pillar\.(?!(keys|ls|obfuscate|file_exists)$)\w+|config\.(get|items|merge|option|dot_vals)|state\.(show_(highstate|lowstate|low_sls|sls)|drift)|saltclass\.explain|slsutil\.renderer|defaults\.get|sdb\.get\w*|vault\.(read_secret|query))$/;

/** As with its events. A name alone is no proof: another way to log in may have a user of the same name. */
const seesWhole = ({ user, calls }: JobRequest, { user: asker, rights }: Requester, minions: string[]): boolean =>
  !rights || seesAllJobs(rights) || (user === asker && calls.every(({ fun }) => rights.mayName(fun, minions)));

function redacted(call: Call): Call {
  const [{ arg = [], kwarg = {} } = {}] = shownCalls([call], ROOM.refused);
  return { fun: call.fun, args: toValue(arg) as Value[], kwargs: toValue(kwarg) as Call['kwargs'] };
}

/** Another's job loses what the audit log would not keep, such as `pillar=` and passwords. */
export function requestShownTo(requester: Requester, request: JobRequest): JobRequest {
  if (seesWhole(request, requester, [])) return request;
  const { calls, healthCheck, drain, restore } = request;
  return {
    ...request,
    calls: calls.map(redacted),
    healthCheck: healthCheck && redacted(healthCheck),
    drain: drain && shownText(drain),
    restore: restore && shownText(restore),
  };
}

/** What stands for a minion's return that this login could get in no other way. */
export function withheldFrom(requester: Requester, request: JobRequest, minion: string): string | undefined {
  const secret = request.calls.find(
    (call) => SHOWS_SECRETS.test(call.fun) && requester.rights?.mayRun(call, [minion]) === false,
  );
  if (!secret || seesWhole(request, requester, [minion])) return undefined;
  return `To see this return, a login needs ${secret.fun} on this minion, or the runner jobs.lookup_jid.`;
}
