AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Pagewire relay. It joins MCP hosts to the web pages and programs that dial in.

Parameters:
  AllowedOrigins:
    Type: String
    Description: The origins of pages that may connect, with commas between them.
    # Only forms that the relay accepts, so that a mistake stops the deploy and not the first request.
    AllowedPattern: '^[\s,]*((\*|loopback|file:|[A-Za-z][A-Za-z0-9+.-]*://(\*|(\*\.)?[A-Za-z0-9_.-]+|\[[0-9a-f:]+\])(:([0-9]{1,5}|\*))?/?)([\s,]+|$))+$'
    ConstraintDescription: must look like https://trips.example.com,https://*.example.com
  # These two are parameters because a stack remembers those. A deploy from a fresh clone must not turn them off.
  SingleSignOn:
    Type: String
    Default: ""
    Description: Optional. ISSUER,CLIENT_ID,ADMIN_GROUP of an OIDC provider, then perhaps the one group that may sign in.
    # Plain http is for emulators. Google signs in any account, so with it no function starts without the fourth part.
    AllowedPattern: '^(?! *https://accounts\.google\.com[^,]*(,[^,]*){2}$)( *(https://[^\s,?#]+|http://127\.0\.0\.1:[0-9]+) *(, *[^\s,][^,]*){2,3})?$'
    ConstraintDescription: must be empty, or look like https://login.example.com,CLIENT_ID,pagewire-admins. Google needs your domain as a fourth part
  CustomDomain:
    Type: String
    Default: ""
    Description: Optional. NAME,CERTIFICATE_ARN, with a certificate from ACM in us-east-1.
    AllowedPattern: '^(([a-z0-9-]+\.)+[a-z0-9-]+,arn:[a-z-]+:acm:us-east-1:[0-9]{12}:certificate/[A-Za-z0-9-]+)?$'
    ConstraintDescription: must be empty, or a name in lower case, a comma, and the ARN of a certificate in us-east-1

# `sam deploy --guided` asks for every parameter, so what few people change is here.
Mappings:
  Settings:
    Front:
      # With "true", at most `Concurrency` requests and open streams run at once.
      Capped: "false"
      Concurrency: 500
      Memory: 512
      # In seconds: the longest call (at most 840), and how long a stream stays open, and billed, after the last one.
      Clocks: call=600,idle=600
    Socket:
      Memory: 512
      MessagesPerSecond: 2000
      Burst: 1000
    Chat:
      # The https address of `pagewire chat`. With it, the pairing page offers Chat.
      Url: ""
    SignIn:
      GroupsClaim: groups
      Scopes: ""
      Parameters: ""
      TrustEmail: "false"
      Recheck: "300"
      Outage: "3600"
      Unchecked: "28800"
      ClientDocuments: "true"
    Adapter:
      # The Lambda Web Adapter's public layer. Outside the commercial regions, its makers use other accounts.
      Account: "753240598075"
      Layer: LambdaAdapterLayerArm64:28
    Logs:
      Days: 90

Conditions:
  Capped: !Equals [!FindInMap [Settings, Front, Capped], "true"]
  Company: !Not [!Equals [!Ref SingleSignOn, ""]]
  Domain: !Not [!Equals [!Ref CustomDomain, ""]]

Globals:
  Function:
    CodeUri: .
    Runtime: python3.13
    Architectures: [arm64]
    Environment:
      Variables:
        PAGEWIRE_STACK: !Ref AWS::StackName
        PAGEWIRE_ORIGINS: !Ref AllowedOrigins
        PAGEWIRE_TABLE: !Ref Table
        PAGEWIRE_SIGNING_SECRET: !GetAtt SigningSecret.Id
        PAGEWIRE_GATEWAY_URL: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
        PAGEWIRE_PUBLIC_URL: !If [Domain, !Join ["", ["https://", !Select [0, !Split [",", !Ref CustomDomain]]]], ""]
        PAGEWIRE_RECORDS: !If [Company, !Ref Records, ""]
        # The commas stand in for the parts that were left out.
        PAGEWIRE_ISSUER: !Select [0, !Split [",", !Ref SingleSignOn]]
        PAGEWIRE_CLIENT_ID: !Select [1, !Split [",", !Sub "${SingleSignOn},,,"]]
        PAGEWIRE_ADMIN_GROUP: !Select [2, !Split [",", !Sub "${SingleSignOn},,,"]]
        PAGEWIRE_USER_GROUP: !Select [3, !Split [",", !Sub "${SingleSignOn},,,"]]
        PAGEWIRE_RECHECK: !FindInMap [Settings, SignIn, Recheck]
        PAGEWIRE_OUTAGE: !FindInMap [Settings, SignIn, Outage]
        PAGEWIRE_UNCHECKED: !FindInMap [Settings, SignIn, Unchecked]

Resources:
  Api:
    Type: AWS::Serverless::WebSocketApi
    Properties:
      Name: !Ref AWS::StackName
      StageName: live
      # Required, and unused: a frame is not JSON, so each takes the default route.
      RouteSelectionExpression: $request.body.route
      Routes:
        $connect: { FunctionArn: !GetAtt Socket.Arn }
        $default: { FunctionArn: !GetAtt Socket.Arn }
        $disconnect: { FunctionArn: !GetAtt Socket.Arn }
      DefaultRouteSettings:
        ThrottlingRateLimit: !FindInMap [Settings, Socket, MessagesPerSecond]
        ThrottlingBurstLimit: !FindInMap [Settings, Socket, Burst]
        # A trace would write payloads to a log.
        DataTraceEnabled: false

  Socket:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Keeps the directory of apps, and passes their replies to the front.
      Handler: relay_lambda.socket_lambda.handler
      MemorySize: !FindInMap [Settings, Socket, Memory]
      Timeout: 25
      Role: !GetAtt SocketRole.Arn
      LoggingConfig: { LogGroup: !Ref SocketLog }
      Environment:
        Variables:
          PAGEWIRE_JOIN_SECRET: !GetAtt JoinKey.Id
          PAGEWIRE_SIGNIN_FUNCTION: !If [Company, !Ref SignIn, ""]

  Front:
    Type: AWS::Serverless::Function
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Serves MCP hosts over HTTP. A share's token is the permission.
      Handler: run.sh
      MemorySize: !FindInMap [Settings, Front, Memory]
      Timeout: 900
      ReservedConcurrentExecutions: !If [Capped, !FindInMap [Settings, Front, Concurrency], !Ref AWS::NoValue]
      Role: !GetAtt FrontRole.Arn
      LoggingConfig: { LogGroup: !Ref FrontLog }
      Layers:
        - !Sub
          - arn:${AWS::Partition}:lambda:${AWS::Region}:${Account}:layer:${Layer}
          - Account: !FindInMap [Settings, Adapter, Account]
            Layer: !FindInMap [Settings, Adapter, Layer]
        - !If [Company, !Ref Jose, !Ref AWS::NoValue]
      FunctionUrlConfig: { AuthType: NONE, InvokeMode: RESPONSE_STREAM }
      Environment:
        Variables:
          AWS_LAMBDA_EXEC_WRAPPER: /opt/bootstrap
          AWS_LWA_INVOKE_MODE: response_stream
          AWS_LWA_READINESS_CHECK_PATH: /health
          PORT: "8080"
          PAGEWIRE_CLOCKS: !FindInMap [Settings, Front, Clocks]
          PAGEWIRE_SOCKET_URL: !Sub wss://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
          PAGEWIRE_CHAT_URL: !FindInMap [Settings, Chat, Url]
          PAGEWIRE_CDN_SECRET: !If [Domain, !GetAtt CdnSecret.Id, ""]
          PAGEWIRE_SIGNIN_FUNCTION: !If [Company, !Ref SignIn, ""]
          PAGEWIRE_ADMIN_FUNCTION: !If [Company, !Ref Admin, ""]

  # It has no backup, since the apps' heartbeats write every row again.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: id, AttributeType: S }]
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      SSESpecification: { SSEEnabled: true }

  JoinKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: Lets an app open a session on the Pagewire relay, and nothing else.
      GenerateSecretString:
        PasswordLength: 32
        ExcludePunctuation: true
        # The same again, for emulators that read only this.
        ExcludeCharacters: '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'

  SigningSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: Signs the Pagewire relay's reply addresses. No person needs to read it.
      GenerateSecretString:
        PasswordLength: 48
        ExcludePunctuation: true
        ExcludeCharacters: '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'

  SocketLog:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  FrontLog:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  SocketRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: socket
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: execute-api:ManageConnections
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/live/POST/@connections/*
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt JoinKey.Id, !GetAtt SigningSecret.Id]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SocketLog.Arn
        - !If
          - Company
          - PolicyName: company
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: [dynamodb:GetItem, dynamodb:Query]
                  Resource: !GetAtt Records.Arn
                  Condition:
                    ForAllValues:StringEquals:
                      dynamodb:LeadingKeys: [signin, block, revocation, policy, session, seen]
                - Effect: Allow
                  Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                  Resource: !GetAtt Records.Arn
                  Condition:
                    ForAllValues:StringEquals: { dynamodb:LeadingKeys: [session, seen] }
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource: !GetAtt SignIn.Arn
          - !Ref AWS::NoValue

  FrontRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: front
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
              # The front faces the internet, so it may not write a session's row.
              - Effect: Allow
                Action: [dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: { dynamodb:LeadingKeys: ["code#*", "count#*", born] }
              - Effect: Allow
                Action: execute-api:ManageConnections
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/live/POST/@connections/*
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !GetAtt SigningSecret.Id
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt FrontLog.Arn
        - !If
          - Company
          - PolicyName: company
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: [dynamodb:GetItem, dynamodb:Query]
                  Resource: !GetAtt Records.Arn
                  Condition:
                    ForAllValues:StringEquals: { dynamodb:LeadingKeys: [signin, block, revocation, policy, session] }
                # When a share was last used, on which no access rests.
                - Effect: Allow
                  Action: dynamodb:PutItem
                  Resource: !GetAtt Records.Arn
                  Condition:
                    ForAllValues:StringEquals: { dynamodb:LeadingKeys: [use] }
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource: [!GetAtt SignIn.Arn, !GetAtt Admin.Arn]
          - !Ref AWS::NoValue
        - !If
          - Domain
          - PolicyName: domain
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: secretsmanager:GetSecretValue
                  Resource: !GetAtt CdnSecret.Id
          - !Ref AWS::NoValue

  # With SingleSignOn. The two functions have no address: the front invokes them.

  SignIn:
    Type: AWS::Serverless::Function
    Condition: Company
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Signs people in with the company's provider, checks them again, and is hosts' OAuth server.
      Handler: relay_lambda.signin_lambda.handler
      MemorySize: 1024
      # Enough for four slow answers of the provider. If it were cut off, it could lose a new refresh token.
      Timeout: 45
      Role: !GetAtt SignInRole.Arn
      LoggingConfig: { LogGroup: !Ref SignInLog }
      Layers: [!Ref Jose]
      Environment:
        Variables:
          PAGEWIRE_CLIENT_SECRET_ARN: !GetAtt ClientSecret.Id
          PAGEWIRE_GROUPS_CLAIM: !FindInMap [Settings, SignIn, GroupsClaim]
          PAGEWIRE_SCOPES: !FindInMap [Settings, SignIn, Scopes]
          PAGEWIRE_SIGNIN_PARAMETERS: !FindInMap [Settings, SignIn, Parameters]
          PAGEWIRE_TRUST_EMAIL: !FindInMap [Settings, SignIn, TrustEmail]
          PAGEWIRE_CLIENT_DOCUMENTS: !FindInMap [Settings, SignIn, ClientDocuments]

  Admin:
    Type: AWS::Serverless::Function
    Condition: Company
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      Description: Lists people and shares, and writes blocks, revocations and the policy.
      Handler: relay_lambda.admin_lambda.handler
      # A whole processor, for long lists.
      MemorySize: 1769
      Timeout: 28
      Role: !GetAtt AdminRole.Arn
      LoggingConfig: { LogGroup: !Ref AdminLog }
      Environment:
        Variables:
          PAGEWIRE_SIGNIN_FUNCTION: !Ref SignIn

  Jose:
    Type: AWS::Serverless::LayerVersion
    Condition: Company
    Metadata: { BuildMethod: makefile, WorkingDirectory: .. }
    Properties:
      LayerName: !Sub ${AWS::StackName}-jose
      Description: The libraries for tokens, which hold the stack's only compiled code.
      ContentUri: .
      RetentionPolicy: Delete

  # Nothing could write these again: without them, a blocked person is let back in.
  Records:
    Type: AWS::DynamoDB::Table
    Condition: Company
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: pk, AttributeType: S }, { AttributeName: sk, AttributeType: S }]
      KeySchema: [{ AttributeName: pk, KeyType: HASH }, { AttributeName: sk, KeyType: RANGE }]
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      SSESpecification: { SSEEnabled: true }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  ClientSecret:
    Type: AWS::SecretsManager::Secret
    Condition: Company
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: The Pagewire relay's client secret at the OIDC provider, or none for a public client.
      SecretString: none

  SignInRole:
    Type: AWS::IAM::Role
    Condition: Company
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: signin
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query]
                Resource: !GetAtt Records.Arn
                Condition:
                  ForAllValues:StringEquals:
                    dynamodb:LeadingKeys: [flow, handoff, signin, person, oauth, block, revocation, policy]
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: !GetAtt Records.Arn
                Condition:
                  ForAllValues:StringEquals: { dynamodb:LeadingKeys: [flow, handoff, signin, person, oauth] }
              # A refresh token that is used twice ends its share.
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Records.Arn
                Condition:
                  ForAllValues:StringEquals: { dynamodb:LeadingKeys: [revocation] }
              - Effect: Allow
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
              # The table's age, which says whether a session that it lacks is over.
              - Effect: Allow
                Action: dynamodb:UpdateItem
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringEquals: { dynamodb:LeadingKeys: [born] }
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: [!GetAtt ClientSecret.Id, !GetAtt SigningSecret.Id]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SignInLog.Arn

  SignInLog:
    Type: AWS::Logs::LogGroup
    Condition: Company
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  AdminRole:
    Type: AWS::IAM::Role
    Condition: Company
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: lambda.amazonaws.com }, Action: sts:AssumeRole }]
      Policies:
        - PolicyName: admin
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query]
                Resource: !GetAtt Records.Arn
                Condition:
                  ForAllValues:StringEquals:
                    dynamodb:LeadingKeys: [person, session, use, signin, block, revocation, policy]
              - Effect: Allow
                Action: dynamodb:PutItem
                Resource: !GetAtt Records.Arn
                Condition:
                  ForAllValues:StringEquals: { dynamodb:LeadingKeys: [block, revocation, policy] }
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt SignIn.Arn
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt AdminLog.Arn

  AdminLog:
    Type: AWS::Logs::LogGroup
    Condition: Company
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !FindInMap [Settings, Logs, Days]

  # With CustomDomain. A function URL cannot have a name of yours, and CloudFront passes its streams on.

  Cdn:
    Type: AWS::CloudFront::Distribution
    Condition: Domain
    Properties:
      # It has no access log, since paths hold tokens.
      DistributionConfig:
        Enabled: true
        Comment: !Ref AWS::StackName
        Aliases: [!Select [0, !Split [",", !Ref CustomDomain]]]
        HttpVersion: http2
        ViewerCertificate:
          AcmCertificateArn: !Select [1, !Split [",", !Sub "${CustomDomain},"]]
          SslSupportMethod: sni-only
          MinimumProtocolVersion: TLSv1.2_2021
        Origins:
          - Id: front
            DomainName: !Select [2, !Split ["/", !GetAtt FrontUrl.FunctionUrl]]
            # No request is sent twice.
            ConnectionAttempts: 1
            CustomOriginConfig:
              OriginProtocolPolicy: https-only
              OriginSSLProtocols: [TLSv1.2]
              # The longest silence, and no limit on a response's length. The front sends something every 15 s.
              OriginReadTimeout: 60
            OriginCustomHeaders:
              - HeaderName: X-Pagewire-Cdn
                HeaderValue: !Sub "{{resolve:secretsmanager:${CdnSecret}}}"
        DefaultCacheBehavior:
          TargetOriginId: front
          ViewerProtocolPolicy: https-only
          AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]
          # AWS's own CachingDisabled, and AllViewerExceptHostHeader, which adds CloudFront-Viewer-Address.
          CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
          OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac
        CacheBehaviors:
          - PathPattern: /me/mcp*
            TargetOriginId: front
            ViewerProtocolPolicy: https-only
            AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]
            CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad
            OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac
            ResponseHeadersPolicyId: !Ref Challenge
        # Otherwise CloudFront may keep these for ten seconds.
        CustomErrorResponses:
          - { ErrorCode: 404, ErrorCachingMinTTL: 0 }
          - { ErrorCode: 500, ErrorCachingMinTTL: 0 }
          - { ErrorCode: 502, ErrorCachingMinTTL: 0 }
          - { ErrorCode: 503, ErrorCachingMinTTL: 0 }
          - { ErrorCode: 504, ErrorCachingMinTTL: 0 }

  Challenge:
    Type: AWS::CloudFront::ResponseHeadersPolicy
    Condition: Domain
    Properties:
      ResponseHeadersPolicyConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        Comment: Puts back the header that Lambda renames.
        CustomHeadersConfig:
          Items:
            - Header: WWW-Authenticate
              Override: false
              Value: !Sub
                - Bearer resource_metadata="https://${Name}/.well-known/oauth-protected-resource/me/mcp"
                - Name: !Select [0, !Split [",", !Ref CustomDomain]]

  CdnSecret:
    Type: AWS::SecretsManager::Secret
    Condition: Domain
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: Shows the Pagewire relay that a request came through its CloudFront. No person needs to read it.
      GenerateSecretString:
        PasswordLength: 48
        ExcludePunctuation: true
        ExcludeCharacters: '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'

  Alarms:
    Type: AWS::SNS::Topic

  SocketErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The socket function fails. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref Socket }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SocketThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda has no concurrency left for apps' messages. Raise the quota, or cap the front.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref Socket }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FrontErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The front crashes or runs out of time. Read its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{ Name: FunctionName, Value: !Ref Front }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FrontThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Hosts get 429. Raise the front's cap, or Lambda's concurrency quota.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{ Name: FunctionName, Value: !Ref Front }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  PostsRefused:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: API Gateway refuses posts to sockets. Raise the stage's throttle, or the quota.
      Namespace: Pagewire
      MetricName: Throttles
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 50
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StoreErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A table cannot be read or written, or the sign-in or admin function fails.
      Namespace: Pagewire
      MetricName: StoreErrors
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 5
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ProviderErrors:
    Type: AWS::CloudWatch::Alarm
    Condition: Company
    Properties:
      AlarmDescription: The OIDC provider is down, or refuses the client's secret. If that lasts, all shares are held.
      Namespace: Pagewire
      MetricName: ProviderErrors
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  CodeGuessing:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Someone is guessing six-character codes.
      Namespace: Pagewire
      MetricName: WrongGuesses
      Dimensions: [{ Name: service, Value: !Ref "AWS::StackName" }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      Threshold: 200
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards' names are shared by all regions.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Use", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Calls", "service", "${AWS::StackName}"],
            ["Pagewire", "CallsFailed", "service", "${AWS::StackName}"],
            ["Pagewire", "Shares", "service", "${AWS::StackName}"],
            ["Pagewire", "SignIns", "service", "${AWS::StackName}"],
            ["Pagewire", "Pairings", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Turned away", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Refusals", "service", "${AWS::StackName}"],
            ["Pagewire", "WrongGuesses", "service", "${AWS::StackName}"],
            ["Pagewire", "BadFrames", "service", "${AWS::StackName}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Faults", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["Pagewire", "Throttles", "service", "${AWS::StackName}"],
            ["Pagewire", "StoreErrors", "service", "${AWS::StackName}"],
            ["Pagewire", "ProviderErrors", "service", "${AWS::StackName}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${Front}", {"label": "Front Errors"}],
            ["AWS/Lambda", "Throttles", "FunctionName", "${Front}", {"label": "Front Throttles"}],
            ["AWS/Lambda", "Errors", "FunctionName", "${Socket}", {"label": "Socket Errors"}],
            ["AWS/Lambda", "Throttles", "FunctionName", "${Socket}", {"label": "Socket Throttles"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Sockets", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/ApiGateway", "ConnectCount", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "MessageCount", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "ExecutionError", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Running at once", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Front}", {"label": "Front ConcurrentExecutions"}],
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Socket}", {"label": "Socket ConcurrentExecutions"}]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Billed milliseconds", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
            ["AWS/Lambda", "Duration", "FunctionName", "${Front}", {"label": "Front Duration"}],
            ["AWS/Lambda", "Duration", "FunctionName", "${Socket}", {"label": "Socket Duration"}]]}}
        ]}

Outputs:
  RelayUrl:
    Description: The relay's address, for `pagewire doctor`, the shell and Python apps.
    Value: !If
      - Domain
      - !Join ["", ["https://", !Select [0, !Split [",", !Ref CustomDomain]], /]]
      - !GetAtt FrontUrl.FunctionUrl
  ScriptTag:
    Description: For each page. Put the join key in it.
    # The second script is pagewire/static/loader.js.
    Value: !Sub
      - >-
        <script type="pagewire" src="${Relay}pagewire.js" data-connect data-key="JOIN_KEY"></script>
        <script>"use strict";(()=>{var n=document.defaultView,a=document.querySelector("script[type=pagewire]"),w=new Promise((m,b)=>{let i={tag:a,arrived:m},{src:l,integrity:y,crossOrigin:x,nonce:h}=a,g=()=>b(Error("Pagewire did not load")),p=(e,t)=>document.head.appendChild(Object.assign(e,{integrity:y,crossOrigin:x,nonce:h,onerror:g},t)),C=document.readyState==="loading"&&a.nextElementSibling===document.currentScript,P=()=>p(C?a.cloneNode():Object.assign(document.createElement("script"),{src:l}),{type:"",onload:g});if(p(document.createElement("link"),{rel:"preload",as:"script",href:l,onload:P}),n.Pagewire)return;let s=(e,t)=>{let o=e,r=(...c)=>w.then(()=>o[t]!==r&&o[t]?.(...c));o[t]??=r},u=e=>{if("_pagewire"in e)return;let t=e.document;"modelContext"in t||(Object.getPrototypeOf(t).modelContext=new EventTarget);let o=e.ModelContext?.prototype??t.modelContext,r=o.registerTool,c=[];e._pagewire={context:o,register:r,calls:c},o.registerTool=async function(...d){c.push(d);try{await r.apply(this,d)}catch{d.refused=!0}},s(o,"getTools"),s(o,"executeTool")};n.Pagewire={loading:i,navigationTool:e=>({navigation:e})},s(n.Pagewire,"connect"),s(n.Pagewire,"portal"),u(n),i.observer=new MutationObserver(()=>{for(let e=0;e<n.length;e++)try{u(n[e])}catch{}}),i.observer.observe(n.document,{subtree:!0,childList:!0})});w.catch(()=>{});})();</script>
      - Relay: !If
          - Domain
          - !Join ["", ["https://", !Select [0, !Split [",", !Ref CustomDomain]], /]]
          - !GetAtt FrontUrl.FunctionUrl
  ReadJoinKey:
    Description: Run this to read the join key.
    Value: !Sub aws secretsmanager get-secret-value --region ${AWS::Region} --secret-id ${JoinKey.Id} --query SecretString --output text
  SocketUrl:
    Description: Apps dial this, so a firewall and a page's connect-src must allow it beside the relay's address.
    Value: !Sub wss://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
  JoinKeySecret:
    Description: For rotating the join key.
    Value: !GetAtt JoinKey.Id
  SigningSecret:
    Description: For rotating the signing secret.
    Value: !GetAtt SigningSecret.Id
  AlarmTopic:
    Description: Subscribe to this to hear of alarms.
    Value: !Ref Alarms
  DomainTarget:
    Condition: Domain
    Description: Point your domain's CNAME or alias record here.
    Value: !GetAtt Cdn.DomainName
  SignInRedirect:
    Condition: Company
    Description: Give this to the provider as the client's redirect URI.
    Value: !Sub
      - ${Relay}signin/callback
      - Relay: !If
          - Domain
          - !Join ["", ["https://", !Select [0, !Split [",", !Ref CustomDomain]], /]]
          - !GetAtt FrontUrl.FunctionUrl
  ClientSecret:
    Condition: Company
    Description: Put the client's secret in this.
    Value: !GetAtt ClientSecret.Id
  RecordsTable:
    Condition: Company
    Description: For restoring a backup.
    Value: !Ref Records
