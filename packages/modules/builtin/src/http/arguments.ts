import { arg } from '@saltern/kit';
import * as z from 'zod';

export const requestArgs = {
  method: arg.text.default('GET').describe('The HTTP method.'),
  params: arg.mapping.optional().describe("Names and values for the URL's query."),
  data: arg.of('text', 'mapping').optional().describe('The body. A mapping is sent as a form.'),
  data_file: arg.text.optional().describe('A file on the minion to send as the body.'),
  header_dict: arg.mapping.optional().describe('Headers, by name.'),
  header_list: arg.list(arg.text).default([]).describe('Headers, each as `Name: value`.'),
  header_file: arg.text.optional().describe('A file on the minion with more such lines.'),
  data_render: arg.flag.default(false).describe('Render `data_file` first.'),
  data_renderer: arg.text.default('jinja|yaml').describe('The renderers for it.'),
  header_render: arg.flag.default(false).describe('Render `header_file` first, to lines or to a mapping.'),
  header_renderer: arg.text.default('jinja|yaml').describe('The renderers for it.'),
  template_dict: arg.mapping.optional().describe('Variables for both.'),
  formdata: arg.flag.default(false).describe('Send the body as a file in a multipart form.'),
  formdata_fieldname: arg.text.optional().describe("The name of the form's field."),
  formdata_filename: arg.text.optional().describe('The name of the file in it.'),
  auth: arg.list(arg.text).optional().describe('`username` and `password` as a list.'),
  username: arg.text.optional().describe('The user for basic authentication.'),
  password: arg.text.optional().describe("That user's password."),
  agent: arg.text.optional().describe('The User-Agent header.'),
  verify_ssl: arg.flag.default(true).describe("Check an HTTPS server's certificate."),
  ca_bundle: arg.text.optional().describe('A file of the authorities to check it against.'),
  cert: arg.list(arg.text).optional().describe('The file of a client certificate, and that of its key if apart.'),
  timeout: arg.number.optional().describe('The seconds that the request may take; else `http_request_timeout`.'),
  decode: arg.flag.default(false).describe('Also give the body as data, under `dict`.'),
  decode_type: z
    .enum(['auto', 'json', 'yaml', 'plain'], 'must be auto, json, yaml or plain')
    .default('auto')
    .describe('How to read it.'),
  decode_body: arg.flag.default(true).describe('With False, the body is bytes.'),
  text_out: arg.text.optional().describe('A file on the minion to write the body to.'),
  headers_out: arg.text.optional().describe("A file to write the response's headers to."),
  decode_out: arg.text.optional().describe('A file to write the body to if `decode` could read it.'),
  headers: arg.flag.default(false).describe("Also give the response's headers."),
  raise_error: arg.flag.default(true).describe('A status of 300 or more gives an `error` in place of the body.'),
  hide_fields: arg.of('list of texts').optional().describe('Fields to keep out of the log, as all of them are.'),
  backend: arg.ignored('tornado', 'requests', 'urllib2'),
  node: arg.ignored('minion', 'master'),
  port: arg.ignored(80),
  stream: arg.ignored(false),
  handle: arg.ignored(false),
  cookies: arg.ignored(false),
  cookie_jar: arg.ignored(),
  cookie_format: arg.ignored('lwp'),
  persist_session: arg.ignored(false),
  session_cookie_jar: arg.ignored(),
  opts: arg.unsupported('give `verify_ssl`, `ca_bundle`, `cert` or `timeout` themselves', new Map()),
};

export const waitingArgs = {
  wait_for: arg.number.default(300).describe('The seconds to keep trying.'),
  request_interval: arg.number.default(1).describe('The seconds between two tries.'),
};

export type RequestArgs = z.output<z.ZodObject<typeof requestArgs>>;

export type WaitingArgs = z.output<z.ZodObject<typeof waitingArgs>>;
