import { checkContact } from './contact.ts';
import { ApiFault, faultOf, type RequestOptions, request } from './http.ts';
import { noticeEnd, session } from './session.ts';

export type Keywords = Readonly<Record<string, unknown>>;
export type CallOptions = Omit<RequestOptions, 'body'>;

/** Longer than a master takes to steer a job that is passing to another. */
const TIMEOUT_MS = 30_000;

async function call<T>(client: 'runner' | 'wheel', fun: string, kwarg: Keywords, options: CallOptions): Promise<T> {
  if (session.value.state === 'in' && !session.value.login.clients.includes(client))
    throw new ApiFault('disabled', `The API's ${client} client is not enabled.`, client);
  try {
    return (await request<{ return: [T] }>('', { timeoutMs: TIMEOUT_MS, ...options, body: [{ client, fun, kwarg }] }))
      .return[0];
  } catch (error) {
    const fault = faultOf(error);
    noticeEnd(fault);
    if (fault.kind === 'unreachable' && !options.signal?.aborted) checkContact();
    if (fault.kind !== 'authorization') throw fault;
    throw new ApiFault(fault.kind, `Your login may not call ${fun}.`, `'@${client}': ['${fun}']`);
  }
}

/** For a runner that answers with a mapping or a list: as in Salt, one that fails gives its message in their place. */
export async function runner<T extends object>(fun: string, kwarg: Keywords, options: CallOptions = {}): Promise<T> {
  const answer = await call<T | string>('runner', fun, kwarg, options);
  if (typeof answer === 'string') throw new ApiFault('refused', answer);
  return answer;
}

export async function wheel(fun: string, kwarg: Keywords): Promise<void> {
  const { data } = await call<{ data: { success: boolean; return: unknown } }>('wheel', fun, kwarg, {});
  if (!data.success) throw new ApiFault('refused', String(data.return));
}
