# Shows which minions a merge request would change, and fails if one would not compile. See docs/impact.md.
# The runner needs saltern and git. FLEET_GRAINS is a variable of the type File, which holds the output of
#   salt-run --out=json cache.grains '*'
impact:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - saltern impact -c ci --repo . --from "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --grains "$FLEET_GRAINS" >impact.md
  after_script:
    - cat impact.md
  artifacts:
    when: always
    expose_as: Impact
    paths: [impact.md]
