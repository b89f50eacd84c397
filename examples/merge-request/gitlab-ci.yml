# Checks and tests the tree, and shows which minions a merge request would change. See docs/testing-states.md.
# The runner needs saltern and git. FLEET_GRAINS is a variable of the type File, which holds the output of
#   salt-run --out=json cache.grains '*'
states:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    # All three run even if one fails, so that every report is there.
    - status=0
    - saltern check -c ci --junit reports/check.xml --sarif reports/check.sarif || status=1
    - saltern test -c ci --junit reports/test.xml --sarif reports/test.sarif || status=1
    - saltern impact -c ci --repo . --from "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --grains "$FLEET_GRAINS" >reports/impact.md || status=1
    - cat reports/impact.md
    - test $status = 0
  artifacts:
    when: always
    expose_as: Reports
    paths: [reports/]
    reports:
      junit: [reports/check.xml, reports/test.xml]
