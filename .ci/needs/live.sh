# A real Kafka broker. Prometheus comes with the base list.
command -v java >/dev/null && command -v mvn >/dev/null || debian default-jre-headless maven

# jars FOLDER GROUP:ARTIFACT:VERSION... copies libraries from Maven, with those that they need, to FOLDER/libs.
jars() {
  local folder=$1 group artifact version dependencies=
  for library in "${@:2}"; do
    IFS=: read -r group artifact version <<<"$library"
    dependencies+="<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
  done
  mkdir -p "$folder"
  echo "<project><modelVersion>4.0.0</modelVersion><groupId>belay</groupId><artifactId>jars</artifactId><version>1</version><dependencies>$dependencies</dependencies></project>" >"$folder/pom.xml"
  mvn -q -B -f "$folder/pom.xml" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$folder/libs"
}

# kafka FOLDER LIBRARY... also writes kafka-run-class, which runs a class as the script of Kafka's own releases does.
kafka() {
  jars "$@"
  mkdir "$1/bin"
  printf '#!/bin/sh\nexec java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$(dirname "$0")/../libs/*" "$@"\n' >"$1/bin/kafka-run-class"
  chmod +x "$1/bin/kafka-run-class"
}

once kafka kafka org.apache.kafka:kafka_2.13:4.4.0 org.slf4j:slf4j-simple:1.7.36
