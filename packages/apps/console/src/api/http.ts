import { parseAnswer, type Reviver } from './json.ts';

export type { Reviver };

type FaultKind = 'authentication' | 'authorization' | 'disabled' | 'unreachable' | 'refused';

/** Why the API did not do what it was asked. `needs` is the permission or client that is lacking. */
export class ApiFault extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
    readonly needs = '',
  ) {
    super(message);
  }
}

export const faultOf = (error: unknown): ApiFault =>
  error instanceof ApiFault ? error : new ApiFault('refused', error instanceof Error ? error.message : String(error));

export const NO_ANSWER = 'No answer came in time.';
const USUAL_TIMEOUT_MS = 15_000;

export interface RequestOptions {
  /** Sent as JSON, but for a form, whose arguments the API reads as the command line does. */
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  readonly reviver?: Reviver;
  /** Until the whole answer is here. */
  readonly timeoutMs?: number;
}

/** Relative to `/console/`, since the API may stand under a prefix. */
export const apiUrl = (path: string): URL => new URL(`../${path}`, location.href);

async function refusalOf(response: Response): Promise<ApiFault> {
  const said: { return?: unknown; kind?: unknown } = await response.json().catch(() => ({}));
  const unexplained = response.status >= 502 ? 'The proxy before salt-api' : 'The API';
  const message =
    typeof said.return === 'string' ? said.return : `${unexplained} answered with status ${response.status}.`;
  if (response.status === 401)
    return new ApiFault(said.kind === 'authorization' ? said.kind : 'authentication', message);
  return new ApiFault(response.status >= 502 ? 'unreachable' : 'refused', message);
}

async function textOf(path: string, body: unknown, signal: AbortSignal): Promise<string> {
  const isForm = body instanceof URLSearchParams;
  const isJson = body !== undefined && !isForm;
  const response = await fetch(apiUrl(path), {
    method: isForm || isJson ? 'POST' : 'GET',
    headers: { Accept: 'application/json', ...(isJson && { 'Content-Type': 'application/json' }) },
    body: isForm ? body : JSON.stringify(body),
    cache: 'no-store',
    signal,
  });
  if (!response.ok) throw await refusalOf(response);
  return response.text();
}

export async function request<Answer>(path: string, options: RequestOptions = {}): Promise<Answer> {
  const { body, signal, reviver, timeoutMs = USUAL_TIMEOUT_MS } = options;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs);
  const text = await textOf(path, body, AbortSignal.any(signal ? [signal, late.signal] : [late.signal]))
    .catch((error) => {
      if (error instanceof ApiFault) throw error;
      throw new ApiFault('unreachable', late.signal.aborted ? NO_ANSWER : 'salt-api does not answer.');
    })
    .finally(() => clearTimeout(timer));
  return parseAnswer(text, reviver);
}
