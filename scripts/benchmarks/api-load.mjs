// Sends `POST /run` of test.ping from several clients at once, and prints the microseconds that pass for each answer.
// A wrong answer ends it with no figure.
//
//   node api-load.mjs URL CLIENTS SECONDS
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';

const [url, clients, seconds] = process.argv.slice(2);
const login = { eauth: 'sharedsecret', username: 'bench', password: 'bench' };
const body = JSON.stringify([{ ...login, client: 'local', tgt: 'm1', fun: 'test.ping', timeout: 60 }]);
const options = {
  method: 'POST',
  agent: new Agent({ keepAlive: true }),
  headers: { 'Content-Type': 'application/json', 'Content-Length': body.length },
};

async function ping() {
  const response = await new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
  const answer = await text(response);
  if (response.statusCode !== 200 || JSON.parse(answer).return[0].m1 !== true)
    throw new Error(`Wrong answer: ${answer}`);
}

async function microsecondsEach(forSeconds) {
  const start = performance.now();
  let answered = 0;
  const client = async () => {
    for (; performance.now() - start < forSeconds * 1000; answered++) await ping();
  };
  await Promise.all(Array.from({ length: Number(clients) }, client));
  return Math.round(((performance.now() - start) * 1000) / answered);
}

// Both sides start workers and fill caches at first.
await microsecondsEach(seconds / 4);
console.log(await microsecondsEach(seconds));
