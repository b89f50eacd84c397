export type FaultKind = 'authentication' | 'authorization' | 'disabled' | 'unreachable' | 'refused';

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

export type Reviver = (key: string, value: unknown, context?: { readonly source?: string }) => unknown;

export interface RequestOptions {
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  readonly reviver?: Reviver;
}

/** Relative to `/console/`, since the API may stand under a prefix. */
export const apiUrl = (path: string): URL => new URL(`../${path}`, location.href);

async function refusalOf(response: Response): Promise<ApiFault> {
  const said: { return?: unknown; kind?: unknown } = await response.json().catch(() => ({}));
  const message = typeof said.return === 'string' ? said.return : `The API answered with status ${response.status}.`;
  if (response.status === 401)
    return new ApiFault(said.kind === 'authorization' ? said.kind : 'authentication', message);
  return new ApiFault(response.status >= 502 ? 'unreachable' : 'refused', message);
}

export async function request<Answer>(path: string, { body, signal, reviver }: RequestOptions = {}): Promise<Answer> {
  const isPost = body !== undefined;
  const response = await fetch(apiUrl(path), {
    method: isPost ? 'POST' : 'GET',
    headers: { Accept: 'application/json', ...(isPost && { 'Content-Type': 'application/json' }) },
    body: isPost ? JSON.stringify(body) : undefined,
    cache: 'no-store',
    signal,
  }).catch(() => {
    throw new ApiFault('unreachable', 'salt-api does not answer.');
  });
  if (!response.ok) throw await refusalOf(response);
  return JSON.parse(await response.text(), reviver);
}
