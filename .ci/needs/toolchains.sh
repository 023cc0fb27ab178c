# The toolchains that generated pipelines and delivered tickets run, and what reads a GitLab pipeline.
command -v cargo >/dev/null || once rust conda rust
command -v mvn >/dev/null || debian maven default-jdk-headless
debian default-jre-headless rsync shellcheck
once gradle conda gradle=9.3 openjdk=21
once nginx conda nginx
once gitlab npm_packages gitlab-ci-local@4.75.1
