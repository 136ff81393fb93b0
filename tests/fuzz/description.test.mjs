// What schemathesis has found in the API's description.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/paths.mjs';

test('no unsigned number in a query is described as having only half its range', () => {
  const { paths } = JSON.parse(readFileSync(join(ROOT, 'docs/openapi.json'), 'utf8'));
  const parameters = Object.values(paths)
    .flatMap(Object.values)
    .flatMap((operation) => operation.parameters ?? []);
  const unsigned = parameters.filter(({ schema }) => schema.minimum === 0 && schema.maximum === undefined);
  assert.ok(unsigned.length > 0);
  assert.deepEqual(
    unsigned.filter(({ schema }) => schema.format === 'int32'),
    [],
  );
});
