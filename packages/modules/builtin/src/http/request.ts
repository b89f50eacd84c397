import { basicLogin, type Context, type HttpRequest, linesOf } from '@saltern/kit';
import { isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { RequestArgs } from './arguments.ts';

const FORM = 'application/x-www-form-urlencoded';

function asForm(fields: Mapping): string {
  const pairs = [...fields].flatMap(([key, value]) =>
    (Array.isArray(value) ? value : [value]).map((item): [string, string] => [str(key), str(item)]),
  );
  return new URLSearchParams(pairs).toString();
}

async function contentOf(context: Context, path: string, renderer: string | false, variables?: Mapping) {
  const bytes = context.host.files.read(path);
  if (bytes === undefined) throw new UserError(`The file ${path} does not exist`);
  if (renderer === false) return bytes;
  const options = mapping({ default_renderer: renderer, context: variables ?? null });
  return context.functions.call('slsutil.renderer', [path], options);
}

async function bodyOf(args: RequestArgs, context: Context): Promise<{ body?: HttpRequest['body']; type?: string }> {
  const { data_file, formdata_fieldname: field } = args;
  const data =
    data_file === undefined
      ? (args.data ?? null)
      : await contentOf(context, data_file, args.data_render && args.data_renderer, args.template_dict);
  if (isMapping(data) && !args.formdata) return { body: asForm(data), type: FORM };
  const body = data === null || data instanceof Uint8Array ? (data ?? undefined) : str(data);
  if (!args.formdata) return { body, type: args.method.toUpperCase() === 'POST' ? FORM : undefined };
  if (!field) throw new UserError('formdata_fieldname is required when formdata=True');
  const form = new FormData();
  form.set(field, new Blob([Buffer.from(body ?? '')]), args.formdata_filename ?? field);
  const encoded = new Response(form);
  return { type: encoded.headers.get('content-type') as string, body: Buffer.from(await encoded.arrayBuffer()) };
}

async function headersOf(args: RequestArgs, context: Context): Promise<[Value, Value][]> {
  const { header_file: path } = args;
  const filed =
    path === undefined
      ? ''
      : await contentOf(context, path, args.header_render && args.header_renderer, args.template_dict);
  const text = isMapping(filed) ? '' : filed instanceof Uint8Array ? new TextDecoder().decode(filed) : str(filed ?? '');
  const listed = [...args.header_list, ...linesOf(text)].map((line): [Value, Value] => {
    const [name = '', ...value] = line.split(':');
    return [name.trim(), value.join(':').trim()];
  });
  return [...listed, ...(isMapping(filed) ? filed : []), ...(args.header_dict ?? [])];
}

export async function requestFor(url: string, args: RequestArgs, context: Context): Promise<HttpRequest> {
  const [method, { body, type }] = [args.method.toUpperCase(), await bodyOf(args, context)];
  const headers = new Map<string, string>(type === undefined ? [] : [['content-type', type]]);
  if (args.agent !== undefined) headers.set('user-agent', args.agent);
  const [username, password = ''] = args.auth ?? [args.username, args.password];
  if (username !== undefined) headers.set('authorization', basicLogin(username, password));
  for (const [name, value] of await headersOf(args, context)) headers.set(str(name).toLowerCase(), str(value));
  const query = args.params?.size ? `${url.includes('?') ? '&' : '?'}${asForm(args.params)}` : '';
  return {
    url: url.replace(/#.*/s, '') + query,
    method,
    body,
    headers: Object.fromEntries(headers),
    verifyTls: args.verify_ssl,
    caBundle: args.ca_bundle,
    certificate: args.cert,
    timeoutSeconds: args.timeout,
  };
}
